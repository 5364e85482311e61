"""The few lines of a result that show why it is one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from atlas_miners.search.query import words_of
from atlas_miners.search.ranking import Passage

_MATCHING_LINES = 2
_WIDTH = 160
_LEAD = 40
_SHORTEST_ROOT = 3


@dataclass(frozen=True)
class Line:
    """A line of a file, without its indentation, and cut short if it is long."""

    line: int
    text: str


def snippet(lines: Sequence[str], passage: Passage, weights: Mapping[str, float]) -> list[Line]:
    """The line of the definition, and those that add most of the query's terms to it."""
    numbers = range(passage.first_line, min(passage.last_line, len(lines)) + 1)
    chosen = [passage.start_line] if passage.symbol and passage.start_line <= len(lines) else []
    held = {n: stems_in(lines[n - 1], weights) for n in (*chosen, *numbers)}
    for _ in range(_MATCHING_LINES):
        shown = {stem for number in chosen for stem in held[number]}
        gains = {n: sum(weights[s] for s in held[n] if s not in shown) for n in held if held[n]}
        if any(gains.values()):
            chosen.append(max(gains, key=gains.__getitem__))
    chosen = chosen or [number for number in numbers if lines[number - 1].strip()][:1]
    return [Line(n, _around(lines[n - 1].strip(), held[n])) for n in sorted(chosen)]


def stems_in(text: str, stems: Iterable[str]) -> list[str]:
    """Those stems with which a word of the text begins. A very short one must be the word."""
    lower = text.lower()
    if not (present := [stem for stem in stems if _root(stem) in lower]):
        return []
    words = f" {' '.join(words_of(text))} "
    return [s for s in present if f" {_root(s)}{' ' * (len(s) < _SHORTEST_ROOT)}" in words]


def _root(stem: str) -> str:
    """The stemmer writes a final y as i, and all else that it does is nearly always a cut."""
    return stem.removesuffix("i") if len(stem) >= _SHORTEST_ROOT else stem


def _around(text: str, stems: list[str]) -> str:
    first = min((text.lower().find(_root(stem)) for stem in stems), default=0)
    start = max(min(first - _LEAD, len(text) - _WIDTH), 0)
    return "…" * (start > 0) + text[start : start + _WIDTH] + "…" * (start + _WIDTH < len(text))
