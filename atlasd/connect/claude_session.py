"""Reading one of Claude Code's transcripts from start to end, with those of its subagents."""

import json
import math
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.recording import FileEdit, PastEdit
from atlas_miners.provenance.sessions import Turn
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.connect.originals import Originals
from atlasd.hooks.agents import transcripts
from atlasd.hooks.agents.dialects import CLAUDE_CODE
from atlasd.hooks.agents.event import MAX_EVENT_BYTES, Event, is_label, label
from atlasd.hooks.agents.tools import Read, Shell, swapped
from atlasd.hooks.agents.transcripts import NOT_UNDERSTOOD, Reply, time_of
from atlasd.hooks.agents.turns import with_usage

_NOT_A_REQUEST = ("isMeta", "isSidechain", "isCompactSummary")
_NOTICES = ("<local-command-", "<task-notification>", "<bash-", "[Request interrupted")
"""How the lines start that stand under the user's name and ask the model for nothing."""


def lines_of(file: Path) -> Iterator[Event]:
    """Each line that is a JSON object of no absurd size."""
    with file.open("rb") as stream:
        while line := stream.readline(MAX_EVENT_BYTES):
            with suppress(ValueError, RecursionError):
                if isinstance(parsed := json.loads(line), dict):
                    yield parsed


class Session:
    """`read` gives its edits. After that, `turns` gives its requests with what they took."""

    def __init__(self, repo: Repo, file: Path, roots: Sequence[Path], seen: set[str]) -> None:
        """`seen` has the ids of lines read so far: a forked session repeats those of the first."""
        self._file, self._seen = file, seen
        self._roots = sorted(roots, key=lambda root: -len(root.parts))
        self._id = file.stem
        self._originals = Originals(repo)
        self._turns: list[Turn] = []
        self._replies: list[Reply] = []
        self._said: dict[str | None, str] = defaultdict(str)
        self._calls: dict[str, tuple[Call, object]] = {}
        self._last_total: tuple[object, float, int] | None = None
        self.edits_left_out = 0

    def read(self) -> Iterator[PastEdit]:
        subagents = sorted(Path(transcripts.subagent_folder(str(self._file))).glob("*.jsonl"))
        for line in (line for file in (self._file, *subagents) for line in lines_of(file)):
            if (own_id := label(line, "uuid")) in self._seen:
                continue
            self._seen.update(filter(None, [own_id]))
            self._id = label(line, "sessionId") or self._id
            with suppress(*NOT_UNDERSTOOD, UsageError):
                if edit := self._take(line):
                    yield edit

    def turns(self) -> list[Turn]:
        turns = sorted(self._turns, key=lambda turn: turn.started_at)
        replies = defaultdict(list)
        for reply in self._replies:
            replies[bisect_right(turns, reply.at, key=lambda e: e.started_at) - 1].append(reply)
        usages = {at: transcripts.total(each) for at, each in sorted(replies.items()) if at >= 0}
        return [with_usage(turns[at], e) if e else turns[at] for at, e in usages.items()]

    def _take(self, line: Event) -> PastEdit | None:
        if line.get("type") == "cost-state":
            self._take_cost(line)
        elif "model" in line["message"]:
            self._take_reply(line)
        elif isinstance(content := line["message"]["content"], str):
            self._take_request(line, content)
        elif results := [each for each in content if each["type"] == "tool_result"]:
            return self._edit(line, results[0])
        else:
            self._take_request(line, "\n".join(each.get("text", "") for each in content))
        return None

    def _take_request(self, line: Event, text: str) -> None:
        if any(map(line.get, _NOT_A_REQUEST)) or text.startswith(_NOTICES):
            return
        own_id = label(line, "promptId", "uuid") or line["timestamp"]
        if not self._turns or self._turns[-1].id != own_id:
            self._turns.append(Turn(CLAUDE_CODE.name, self._id, own_id, time_of(line), text))

    def _take_reply(self, line: Event) -> None:
        if (reply := transcripts.claude_code(line)) is None:
            return
        said = self._said[reply.id] if reply.id else ""
        self._said[reply.id] = said = f"{said} {reply.reasoning}".strip()
        self._replies.append(reply._replace(reasoning=""))
        author = Author(CLAUDE_CODE.name, self._id, reply.model)
        for block in line["message"]["content"]:
            if block["type"] == "tool_use" and is_label(block["id"]):
                call = Call(author, block["name"], block["id"], said or None)
                self._calls[call.id] = (call, block["input"])

    def _take_cost(self, line: Event) -> None:
        """Its own running total. That gives the cost of a turn which lies alone between two."""
        run, spent, count = self._last_total or (line["startTime"], 0.0, 0)
        cost = float(line["totalCostUSD"]) - spent
        is_known = run == line["startTime"] and not line.get("hasUnknownModelCost")
        if is_known and len(self._turns) == count + 1 and 0 < cost < math.inf:
            self._turns[-1] = self._turns[-1]._replace(cost_usd=cost)
        self._last_total = (line["startTime"], float(line["totalCostUSD"]), len(self._turns))

    def _edit(self, line: Event, result: Event) -> PastEdit | None:
        call, given = self._calls.pop(result["tool_use_id"])
        [action] = CLAUDE_CODE.tools[call.tool](given, Path(line.get("cwd", "")))
        if result.get("is_error") or isinstance(action, Shell):
            return None
        if (path := self._path_of(action.file)) is None:
            return None
        if isinstance(action, Read):
            self._originals.note_read(path, line["toolUseResult"])
            return None
        at = time_of(line)
        before = self._originals.before(path, line.get("toolUseResult"), at) if at else None
        after = before is not None and action.swaps and swapped(before, action.swaps(before))
        if before is None or not isinstance(after, bytes):
            self.edits_left_out += 1
            return None
        self._originals.note(path, after)
        return PastEdit(call, at, FileEdit(path, before, after))

    def _path_of(self, file: Path) -> str | None:
        real = Path(os.path.realpath(file))
        inside = [real.relative_to(root) for root in self._roots if real.is_relative_to(root)]
        return inside[0].as_posix() if inside and ".git" not in inside[0].parts else None
