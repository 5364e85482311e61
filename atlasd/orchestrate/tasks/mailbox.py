"""What passes between the user and a task's worker.

These are files beside the session's transcript, so no sandbox shows them and `atlas forget` takes
them.
"""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

from atlas_miners.provenance.sessions import session_folder
from atlas_store.repo import Repo
from atlasd.edits import Answer, Decision
from atlasd.orchestrate.copies.registry import read_record, write_record

QUESTION = "question"


@dataclass(frozen=True)
class Pending:
    """What a task waits for. Its text is a model's."""

    id: str
    kind: str
    """An `Action`, or `question`."""
    title: str
    detail: str = ""
    notes: tuple[str, ...] = ()
    scope: str | None = None
    """What approval for the whole task would cover. With None, that is not on offer."""
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mailbox:
    """That of one task."""

    folder: Path

    @classmethod
    def of(cls, repo: Repo, session: str) -> "Mailbox":
        """The one of the task that has this session."""
        return cls(session_folder(repo, "atlas", session) / "task")

    @property
    def log(self) -> Path:
        """What a worker that no daemon serves has printed."""
        return self.folder / "worker.log"

    def post(self, request: Pending) -> None:
        """Put a request to the user."""
        write_record(self.folder / "request.json", asdict(request))

    def request(self) -> Pending | None:
        """The last request, unless it has been answered or withdrawn."""
        facts = read_record(self.folder / "request.json")
        if facts is None or self.answer_to(facts["id"]):
            return None
        lists = {name: tuple(facts[name]) for name in ("notes", "options")}
        return Pending(**{**facts, **lists})

    def withdraw(self) -> None:
        """Take the request away, and then its answer."""
        for name in ("request.json", "answer.json"):
            (self.folder / name).unlink(missing_ok=True)

    def answer(self, request: str, answer: Answer) -> None:
        """An answer names its request, so that it can never serve for the next one."""
        write_record(self.folder / "answer.json", {"request": request, **asdict(answer)})

    def answer_to(self, request: str) -> Answer | None:
        """The user's answer, if there is one yet."""
        facts = read_record(self.folder / "answer.json")
        if facts is None or facts["request"] != request:
            return None
        return Answer(Decision(facts["decision"]), facts["reason"])

    def steer(self, text: str) -> None:
        """Leave words for the model. They wait until a run takes them."""
        write_record(self.folder / f"steering-{time.time_ns()}.json", {"text": text})

    @property
    def steering(self) -> list[Path]:
        """The files of the words that wait, oldest first."""
        return sorted(self.folder.glob("steering-*.json"))

    def take_steering(self) -> list[str]:
        """The words that wait, which then no longer do."""
        found = {path: read_record(path) for path in self.steering}
        for path in found:
            path.unlink(missing_ok=True)
        return [facts["text"] for facts in found.values() if facts]
