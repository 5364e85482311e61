"""Weighing the ledger against outside sources, so that each line has its best evidence."""

import os
from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass

from atlas_miners.patches import OPTIONS, parse_patch
from atlas_miners.provenance.blame import Commit, Origin
from atlas_miners.provenance.edits import Author, Edit, wrote_any
from atlas_miners.provenance.marks import marks_of, split_lines
from atlas_miners.provenance.outside import Credit, Grade, credit_for
from atlas_store import git
from atlas_store.database import Database
from atlas_store.errors import GitError
from atlas_store.repo import Repo

_WORK_SECONDS = 30 * 86400
"""How long before a commit its edits are looked for."""
_SKEW_SECONDS = 3600


@dataclass(frozen=True)
class Explained:
    """One line. With no `author` its writer is unknown, which does not mean a person."""

    number: int
    text: str
    commit: Commit | None
    edit: Edit | None
    credit: Credit | None
    """Only a line with no `edit` has one."""

    @property
    def author(self) -> Author | None:
        """The agent that wrote it."""
        return self.edit.author if self.edit else self.credit.author if self.credit else None

    @property
    def grade(self) -> Grade | None:
        """How that is known."""
        return Grade.RECORDED if self.edit else self.credit.grade if self.credit else None


class Evidence:
    """What outside sources say of some commits, to be laid over the lines of files."""

    def __init__(
        self,
        repo: Repo,
        ledger: Database,
        said: Mapping[str, Sequence[Credit]],
        trusted: Container[str],
    ) -> None:
        self._repo, self._ledger, self._said, self._trusted = repo, ledger, said, trusted
        self._watched: dict[str, bool] = {}

    def explain(
        self,
        content: bytes,
        lines: range,
        writers: Mapping[int, Edit],
        origins: Mapping[int, Origin],
    ) -> list[Explained]:
        """These lines of a file, given its `writers` by index and its `origins` by number.

        A record under an unknown key is the weakest evidence, and displaces no other.
        """
        vouched = {at + 1 for at, edit in writers.items() if edit.is_vouched(self._trusted)}
        self._watched |= {at.commit.id: True for n, at in origins.items() if n in vouched}
        others = {n: origin for n, origin in origins.items() if n not in vouched}
        self._find_watched({origin.commit for origin in others.values()})
        credited = {n: self._credit(origin) for n, origin in others.items()}
        texts = split_lines(content)
        return [
            Explained(
                number,
                texts[number - 1].decode(errors="replace"),
                origins[number].commit if number in origins else None,
                None if credited.get(number) else writers.get(number - 1),
                credited.get(number),
            )
            for number in lines
        ]

    def remark(self, commit: Commit) -> str | None:
        """Why a commit that speaks of an agent does not give it every line."""
        said = self._said.get(commit.id, ())
        declared = [c.author.agent for c in said if c.author and c.grade is Grade.DECLARED]
        if declared and commit.is_shallow_edge:
            return f"it declares {declared[0]}, but which lines it added is unknown here"
        if declared and self._watched.get(commit.id):
            return f"it declares {declared[0]}, but Atlas recorded its agent's lines, and not these"
        return next((credit.remark for credit in said if credit.remark), None)

    def _credit(self, origin: Origin) -> Credit | None:
        credit = credit_for(self._said.get(origin.commit.id, ()), origin.path, origin.line)
        # Blame gives the edge of a shallow clone every older line too.
        is_unsure = origin.commit.is_shallow_edge or self._watched.get(origin.commit.id)
        return None if credit and is_unsure and not credit.names_lines else credit

    def _find_watched(self, commits: Collection[Commit]) -> None:
        """An agent also signs a commit that holds a person's lines. A record tells them apart."""
        asked = {
            commit.id: commit.authored_at
            for commit in commits
            if commit.id not in self._watched
            and any(not credit.names_lines for credit in self._said.get(commit.id, ()))
            and self._has_edits_before(commit.authored_at)
        }
        self._watched |= dict.fromkeys(asked, False)
        for commit, patch in self._patches(asked).items():
            for file in parse_patch(patch):
                added = b"\n".join(line for hunk in file.hunks for line in hunk.added)
                if wrote_any(self._ledger, file.path, marks_of(added), self._trusted):
                    self._watched[commit] = True

    def _has_edits_before(self, moment: float) -> bool:
        during = (moment - _WORK_SECONDS, moment + _SKEW_SECONDS)
        return bool(
            self._ledger.value(
                "SELECT 1 FROM edits WHERE recorded_at BETWEEN ? AND ? LIMIT 1", during
            )
        )

    def _patches(self, commits: Collection[str]) -> dict[str, bytes]:
        if not commits:
            return {}
        start = os.urandom(12).hex()
        shown = ("--stdin", "--root", "-r", "-M", f"--format={start}%H", *OPTIONS)
        listed = "\n".join([*commits, ""]).encode()
        try:
            output = self._repo.git("diff-tree", *shown, stdin=listed, env=git.OFFLINE)
        except GitError:  # A partial clone lacks the blobs.
            return {}
        entries = (entry.partition(b"\n") for entry in output.split(start.encode())[1:])
        return {commit.decode(): patch for commit, _, patch in entries}
