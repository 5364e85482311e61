"""What a trace holds, and how it is added up. There is no I/O here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from atlas_store.words import iso
from atlasd.models.usage import Usage

FORMAT = 1
MAIN_AGENT = "main"
"""Stands for the label of a session that has none."""

Span = tuple[float, float]
"""A start and an end, in seconds since the epoch."""


@dataclass(frozen=True)
class ToolUse:
    """One call of a tool. Its time includes any wait for approval, and for its children."""

    name: str
    span: Span
    failed: bool


@dataclass(frozen=True)
class Step:
    """One row of the spend ledger, and the tools that its reply called."""

    number: int | None
    """None unless it is a reply in the transcript: a judgement or a broken call is not."""
    purpose: str
    role: str
    model: str
    span: Span
    """Of the call to the model."""
    usage: Usage | None
    """None if the ledger has no row for it."""
    estimated: bool = False
    tools: Sequence[ToolUse] = ()


@dataclass(frozen=True)
class Figures:
    """A sum. Its `seconds` count a moment once, however much was at work in it."""

    seconds: float
    model_seconds: float
    model_calls: int
    estimated_calls: int
    usage: Usage
    tool_calls: int
    failed_tool_calls: int

    def to_json(self) -> dict[str, Any]:
        usage = self.usage
        return {
            **{name: value for name, value in asdict(self).items() if name != "usage"},
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cached_tokens": usage.cache_read_tokens,
            "usd": usage.usd,
            "known_usd": usage.priced_usd,
        }


@dataclass(frozen=True)
class Traced:
    """One session, without its children."""

    id: str | None
    """None holds the calls that were made outside any session."""
    parent: str | None
    depth: int
    label: str
    title: str
    state: str
    steps: Sequence[Step]
    runs: Sequence[Span] = ()
    """Its runs that ended, and a goal's checks."""
    lost_tool_calls: tuple[int, int] = (0, 0)
    """How many the ledger counts and the transcript no longer has, and how many of those failed."""


@dataclass(frozen=True)
class Trace:
    """Sessions, each followed by those under it."""

    sessions: Sequence[Traced] = field(default_factory=list)

    @property
    def total(self) -> Figures:
        return of_sessions(self.sessions)

    @property
    def by_agent(self) -> dict[str, Figures]:
        groups = _grouped(self.sessions, lambda session: session.label)
        return {name: of_sessions(group) for name, group in groups.items()}

    @property
    def by_role(self) -> dict[str, Figures]:
        steps = (step for session in self.sessions for step in session.steps)
        groups = _grouped(steps, lambda step: step.role)
        return {name: of_steps(group) for name, group in groups.items()}

    @property
    def by_tool(self) -> dict[str, Figures]:
        uses = (use for session in self.sessions for step in session.steps for use in step.tools)
        groups = _grouped(uses, lambda use: use.name)
        counts = Counter({name: len(group) for name, group in groups.items()})
        return {name: _sum((), groups[name], ()) for name, _ in counts.most_common()}

    def to_json(self) -> dict[str, Any]:
        """The trace as `--json` prints it."""
        groups = {"role": self.by_role, "agent": self.by_agent, "tool": self.by_tool}
        return {
            "format": FORMAT,
            "total": self.total.to_json(),
            "sessions": [*map(_session_json, self.sessions)],
            **{
                f"{key}s": [{key: name, **figures.to_json()} for name, figures in group.items()]
                for key, group in groups.items()
            },
        }


def of_steps(steps: Sequence[Step], runs: Iterable[Span] = ()) -> Figures:
    """The sum of some steps, which were taken within `runs`."""
    return _sum(steps, [use for step in steps for use in step.tools], runs)


def of_sessions(sessions: Sequence[Traced]) -> Figures:
    """The sum of some sessions. Their time also holds briefing and verification."""
    steps = [step for session in sessions for step in session.steps]
    found = of_steps(steps, (span for session in sessions for span in session.runs))
    calls, failed = (sum(each.lost_tool_calls[i] for each in sessions) for i in (0, 1))
    counts = {"tool_calls": found.tool_calls + calls}
    counts["failed_tool_calls"] = found.failed_tool_calls + failed
    return Figures(**{**vars(found), **counts})


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same moments, in spans that do not overlap, the earliest first."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _sum(steps: Sequence[Step], uses: Sequence[ToolUse], runs: Iterable[Span]) -> Figures:
    calls = [step.span for step in steps]
    usages = [step.usage for step in steps if step.usage]
    return Figures(
        _length(merged([*calls, *(use.span for use in uses), *runs])),
        _length(calls),
        len(usages),
        sum(step.estimated for step in steps),
        sum(usages, Usage()),
        len(uses),
        sum(use.failed for use in uses),
    )


def _length(spans: Iterable[Span]) -> float:
    return round(sum((end - start for start, end in spans), 0.0), 3)


def _grouped(items: Iterable[Any], key: Callable[[Any], str]) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _session_json(session: Traced) -> dict[str, Any]:
    return {
        "session": session.id,
        "parent": session.parent,
        "agent": session.label,
        "title": session.title,
        "state": session.state,
        **of_sessions([session]).to_json(),
        "steps": [*map(_step_json, session.steps)],
    }


def _step_json(step: Step) -> dict[str, Any]:
    tools = [{"tool": u.name, "seconds": _length([u.span]), "failed": u.failed} for u in step.tools]
    return {
        "step": step.number,
        **{name: getattr(step, name) for name in ("purpose", "role", "model")},
        "started_at": iso(step.span[0]),
        **of_steps([step]).to_json(),
        "tools": tools,
    }
