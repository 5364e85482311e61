"""A trace as one HTML file."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from typing import NamedTuple

from atlas_store.words import counted
from atlasd.orchestrate.trace import tables
from atlasd.orchestrate.trace.figures import Span, Trace, Traced, merged, of_steps
from atlasd.page import render_page

_PAUSE_SECONDS = 10
"""A longer time in which nothing was at work is cut out of the timeline."""
_THINNEST = 0.15
_TICKS = 5


class Bar(NamedTuple):
    """A span on the timeline, in per cent of its width."""

    kind: str
    left: float
    width: float
    words: str


class _Axis:
    """Time, without the pauses between a goal's restarts or a session's requests."""

    def __init__(self, spans: Sequence[Span]) -> None:
        padded = merged((start, end + _PAUSE_SECONDS) for start, end in spans)
        self.stretches = [(start, end - _PAUSE_SECONDS) for start, end in padded]
        self.offsets = [*accumulate((end - start for start, end in self.stretches), initial=0.0)]
        self.seconds = self.offsets[-1]

    def place(self, moment: float) -> float:
        at = bisect_right(self.stretches, moment, key=lambda stretch: stretch[0]) - 1
        elapsed = self.offsets[at] + moment - self.stretches[at][0]
        return round(100 * elapsed / (self.seconds or 1), 3)

    def bar(self, kind: str, span: Span, words: str) -> Bar:
        left, right = map(self.place, span)
        words = f"{words}, {tables.seconds_text(span[1] - span[0])}"
        width = round(max(right - left, _THINNEST), 3)
        return Bar(kind, min(left, 100 - _THINNEST), width, words)

    def pauses(self) -> Iterator[Bar]:
        for (_, end), (start, _) in pairwise(self.stretches):
            yield self.bar("pause", (end, start), "A pause, cut out")


def trace_page(trace: Trace) -> str:
    """The totals, a timeline with a lane for each session, and the tables."""
    drawn = [(each, [*_spans(each)]) for each in trace.sessions]
    axis = _Axis([span for _, spans in drawn for _, span, _ in spans])
    pauses = [*axis.pauses()]
    lanes = [
        (_lane_name(each), [*(axis.bar(*span) for span in spans), *pauses]) for each, spans in drawn
    ]
    tops = [each for each in trace.sessions if not each.depth]
    began = datetime.fromtimestamp(axis.stretches[0][0], UTC) if axis.stretches else None
    return render_page(
        "orchestrate/trace/trace.html",
        title=f"Trace of {tables.name_of(tops[0]) if len(tops) == 1 else 'all sessions'}",
        styles=["orchestrate/trace/trace.css"],
        began=f"From {began:%Y-%m-%d %H:%M} UTC." if began else "",
        headline=tables.headline(trace),
        notes=[*tables.notes(trace)],
        lanes=lanes,
        ticks=[tables.seconds_text(axis.seconds * at / (_TICKS - 1)) for at in range(_TICKS)],
        tables=tables.tables_of(trace),
    )


def _lane_name(session: Traced) -> str:
    state = "" if session.state in ("done", "") else f" ({session.state})"
    return "  " * session.depth + tables.name_of(session) + state


def _spans(session: Traced) -> Iterator[tuple[str, Span, str]]:
    for span in session.runs:
        yield "run", span, "A whole run, or a goal's check"
    for step in session.steps:
        name, usage = tables.step_name(session, step), of_steps([step]).usage
        spent = f"{counted(usage.tokens, 'token')}, {usage.cost_text}"
        kind = "model" if step.purpose == "step" else "aside"
        yield kind, step.span, f"{name}, {step.model} as {step.role}, {spent}"
        for use in step.tools:
            yield "failed" if use.failed else "tool", use.span, f"{name}, {use.name}"
