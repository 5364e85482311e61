"""A trace in words and rows, which the terminal and the page both show."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from atlas_store.words import counted
from atlasd.orchestrate.trace.figures import Figures, Step, Trace, Traced, of_sessions, of_steps

_FIGURES = ("Time", "Calls", "Tokens in", "Tokens out", "Cost", "Tools")
_TITLE_CHARACTERS = 40


@dataclass(frozen=True)
class Table:
    """Rows of text. Its first column gives it its title."""

    heading: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def title(self) -> str:
        return self.heading[0]

    def is_number(self, column: int) -> bool:
        """Whether a column is read from the right."""
        return self.heading[column] in _FIGURES

    def aligned(self) -> list[list[str]]:
        """The heading and the rows, with each number padded to the width of its column."""
        widths = [max(map(len, column)) for column in zip(self.heading, *self.rows, strict=True)]
        return [
            [cell.rjust(widths[at] * self.is_number(at)) for at, cell in enumerate(row)]
            for row in (self.heading, *self.rows)
        ]


def headline(trace: Trace) -> str:
    """The totals, on one line."""
    total, sessions = trace.total, sum(each.id is not None for each in trace.sessions)
    counts = {"model call": total.model_calls, "tool call": total.tool_calls}
    counts = {"session": sessions, **counts, "token": total.usage.tokens}
    parts = (counted(count, noun) for noun, count in counts.items())
    return ", ".join([*parts, total.usage.cost_text, seconds_text(total.seconds)])


def notes(trace: Trace) -> Iterator[str]:
    """What a reader must know of the figures."""
    total = trace.total
    if unpriced := total.usage.unpriced_tokens:
        tokens = counted(unpriced, "token")
        yield f"The price of {tokens} is unknown. `price` in models.yaml sets one for later calls."
    if total.estimated_calls:
        calls = counted(total.estimated_calls, "call")
        yield f"Tokens are estimated (~) for {calls}. One that was killed counts at its worst case."


def tables_of(trace: Trace) -> list[Table]:
    """By session, agent, role, tool and step. A table with nothing to tell is left out."""
    sessions = [
        ("  " * each.depth + name_of(each), *_cells(of_sessions([each])), each.state, title(each))
        for each in trace.sessions
    ]
    tools = [(name, seconds_text(f.seconds), _tools(f)) for name, f in trace.by_tool.items()]
    steps = [row for each in trace.sessions for row in _step_rows(each)]
    agents = trace.by_agent
    tables = [
        Table(("Session", *_FIGURES, "State", "Request"), sessions),
        _grouped("Agent", agents if len(agents) < len(sessions) else {}),
        _grouped("Role", trace.by_role),
        Table(("Tool", "Time", "Calls"), tools),
        Table(("Step", "Role", *_FIGURES, ""), steps),
    ]
    return [each for each in tables if each.rows]


def name_of(session: Traced) -> str:
    """Enough of its id to ask for it by, and its label."""
    return f"{session.id[:6]} {session.label}" if session.id else "no session"


def step_name(session: Traced, step: Step) -> str:
    """Its session, and its number or else its purpose."""
    unnumbered = "call" if step.purpose == "step" else step.purpose
    return f"{name_of(session)}: {step.number or unnumbered}"


def title(session: Traced) -> str:
    """The first words of its request."""
    return textwrap.shorten(session.title[:200], _TITLE_CHARACTERS, placeholder="...")


def seconds_text(seconds: float) -> str:
    """`0.4 s`, `3 min 05 s`, `2 h 10 min`."""
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _step_rows(session: Traced) -> Iterator[tuple[str, ...]]:
    """Calls in a row that have no number and the same purpose, such as probes, share a row."""
    for (name, role), group in groupby(session.steps, lambda s: (step_name(session, s), s.role)):
        steps = [*group]
        yield name, role, *_cells(of_steps(steps)), _tool_names(steps[0])


def _grouped(name: str, groups: Mapping[str, Figures]) -> Table:
    return Table((name, *_FIGURES), [(key, *_cells(each)) for key, each in groups.items()])


def _cells(figures: Figures) -> tuple[str, ...]:
    usage, about = figures.usage, "~" * bool(figures.estimated_calls)
    tokens = (f"{about}{count:,}" for count in (usage.input_tokens, usage.output_tokens))
    cost = usage.cost_text.removeprefix("cost ")
    return seconds_text(figures.seconds), f"{figures.model_calls:,}", *tokens, cost, _tools(figures)


def _tools(figures: Figures) -> str:
    failed = figures.failed_tool_calls
    return f"({failed:,} failed) " * bool(failed) + f"{figures.tool_calls:,}"


def _tool_names(step: Step) -> str:
    names = Counter(use.name for use in step.tools)
    return ", ".join(name + f" x{count}" * (count > 1) for name, count in names.items())
