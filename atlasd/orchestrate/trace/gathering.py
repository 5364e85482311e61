"""Making a trace. Tokens and money come from the spend ledger, so each call counts once.

Transcripts add the numbers of steps, and the tools. A session that was forgotten has its figures
still.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from atlas_store.database import Row
from atlas_store.errors import UsageError
from atlas_store.ids import by_prefix
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo
from atlasd.agent.sessions.store import transcripts
from atlasd.agent.sessions.transcript import Transcript
from atlasd.models.usage import Usage
from atlasd.orchestrate.trace.figures import MAIN_AGENT, Span, Step, ToolUse, Trace, Traced

_CALLS = """
SELECT session, spent_at, seconds, purpose, role, model, estimated, usd,
       input_tokens, output_tokens, cache_read_tokens, cache_write_tokens
FROM spend ORDER BY spent_at
"""
_RUNS = """
SELECT session, started_at, seconds, parent, status, tool_calls, failed_calls
FROM agent_runs ORDER BY started_at
"""


def trace_of(repo: Repo, name: str | None = None) -> Trace:
    """The session whose id starts so, with all under it. By default it is the latest tree."""
    records = _Records(repo)
    return Trace([*records.tree(records.latest() if name is None else records.named(name))])


def trace_of_all(repo: Repo) -> Trace:
    """Every session, and the calls that were made outside any."""
    records = _Records(repo)
    roots = [*records.children[None], *([None] if records.calls[None] else [])]
    return Trace([each for root in roots for each in records.tree(root)])


def usage_under(repo: Repo, session: str) -> Usage:
    """What a session and all under it have used, also in calls that a kill cut short."""
    return usages_under(repo, [session])[0]


def usages_under(repo: Repo, sessions: Sequence[str]) -> list[Usage]:
    """`usage_under` for each of some sessions."""
    records = _Records(repo)
    return [Trace([*records.tree(session)]).total.usage for session in sessions]


class _Records:
    def __init__(self, repo: Repo) -> None:
        self.texts = {each.id: each for each in transcripts(repo)}
        self.calls, self.runs = _by_session(repo, _CALLS), _by_session(repo, _RUNS)
        self.parents: dict[str, str | None] = dict.fromkeys(filter(None, self.calls))
        self.parents |= {name: rows[0][3] for name, rows in self.runs.items() if name}
        self.parents |= {name: text.parent for name, text in self.texts.items()}
        # A parent that was forgotten before it spent anything is known only from its children.
        self.parents = dict.fromkeys(filter(None, self.parents.values())) | self.parents
        self.children: dict[str | None, list[str]] = defaultdict(list)
        for name in sorted(self.parents, key=lambda name: min(self._times(name))):
            self.children[self.parents[name]].append(name)

    def latest(self) -> str:
        if not self.parents:
            raise UsageError("There is no session yet.", 'Start one with `atlas run "PROMPT"`.')
        name = max(self.parents, key=lambda name: max(self._times(name)))
        while parent := self.parents[name]:
            name = parent
        return name

    def named(self, typed: str) -> str:
        return by_prefix(self.parents, typed.strip().lower(), "session", id_of=str)

    def tree(self, name: str | None, depth: int = 0) -> Iterator[Traced]:
        steps = [*map(_call, self.calls[name])]
        if name is None:
            yield Traced(None, None, 0, "none", "Calls outside any session", "", steps)
            return
        runs, text = self.runs[name], self.texts.get(name)
        steps = _numbered(steps, text) if text else steps
        uses = [use for step in steps for use in step.tools]
        lost_calls = max(sum(row[5] for row in runs) - len(uses), 0)
        lost_failures = max(sum(row[6] for row in runs) - sum(use.failed for use in uses), 0)
        checks = [(each["began"], each["at"]) for each in text.of("check")] if text else []
        yield Traced(
            name,
            self.parents.get(name),
            depth,
            (text and text.label) or MAIN_AGENT,
            text.title if text else "",
            text.state if text else runs[-1][4] if runs else "unknown",
            steps,
            [*((row[1], row[1] + row[2]) for row in runs), *checks],
            (lost_calls, lost_failures),
        )
        for child in self.children[name]:
            yield from self.tree(child, depth + 1)

    def _times(self, name: str) -> list[float]:
        text = self.texts.get(name)
        times = [row[1] for row in (*self.calls[name], *self.runs[name])]
        return [*times, *((text.started_at, text.updated_at) if text else ())] or [0.0]


def _by_session(repo: Repo, query: str) -> Mapping[str | None, list[Row]]:
    found = defaultdict(list)
    if has_ledger(repo):
        with open_ledger(repo) as ledger:
            for row in ledger.rows(query):
                found[row[0]].append(row)
    return found


def _call(row: Row) -> Step:
    _, ended, seconds, purpose, role, model, estimated, usd, *tokens = row
    unpriced = sum(tokens[:2]) if usd is None else 0
    usage = replace(Usage(*tokens), priced_usd=usd or 0.0, unpriced_tokens=unpriced)
    return Step(None, purpose, role, model, (ended - seconds, ended), usage, bool(estimated))


def _numbered(calls: Sequence[Step], text: Transcript) -> list[Step]:
    """A reply is of the last call for a step that ended between the record before it and itself."""
    steps, uses = list(calls), _tool_uses(text)
    waiting = [at for at in reversed(range(len(calls))) if calls[at].purpose == "step"]
    for before, record in pairwise(text.records):
        if record["type"] != "silence" and "usage" not in record:
            continue
        found, number = None, record["step"]
        while waiting and calls[waiting[-1]].span[1] <= record["at"]:
            found = waiting.pop()
        if found is None or calls[found].span[1] < before["at"]:
            found, span = len(steps), (before["at"], record["at"])
            # Only where the ledger has lost the whole session is there no risk of counting twice.
            kept = {} if calls else {k: v for k, v in record.get("usage", {}).items() if k != "usd"}
            usage = Usage(**kept) if kept else None
            steps.append(Step(None, "step", "unknown", record.get("model", ""), span, usage))
        steps[found] = replace(steps[found], number=number, tools=uses[number])
    return sorted(steps, key=lambda step: step.span)


def _tool_uses(text: Transcript) -> Mapping[int, list[ToolUse]]:
    """A step's tools run one after another, so each began when the record before it was made."""
    uses = defaultdict(list)
    for before, record in pairwise(text.records):
        if (message := record.get("message", {})).get("role") == "tool":
            span: Span = (before["at"], record["at"])
            uses[record["step"]].append(ToolUse(message["name"], span, message["failed"]))
    return uses
