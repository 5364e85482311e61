"""Whether two sets of answers to the same questions came from the same model. No I/O.

Sampling makes answers differ by chance. So a difference counts only if it is large, and if hardly
any other way of dealing the same answers into two sets would show one as large: a permutation test.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from math import comb

QUESTIONS = """Answer each with one word, on six numbered lines, and say nothing else.
1. Name a bird.
2. Name a river.
3. Pick a number from 1 to 100.
4. Name a sorting algorithm.
5. Invent a name for a cat.
6. Name a spice."""
"""They have no right answer, so each model has habits of its own. A change needs a new FORMAT."""

SAMPLES = 5
"""How many are kept of a model, to know it by."""
ROUNDS = (2, 5, 15)
"""How many a later probe has after each round. Only the last can show a change beyond chance."""
_BY_CHANCE = 0.001
_SMALLEST_SHIFT = 0.15
"""No shift is 0, and steady answers that all changed are 1. So one of the six is enough."""
_ROUNDING = 1e-9
_NUMBERED = re.compile(r"^\W*([1-6])[.):]\s*(.*)", re.M)
_WORD = re.compile(r"[^\W_]+")
_LONGEST_ANSWER = 80


@dataclass(frozen=True)
class Sample:
    """One reply to the questions."""

    version: str
    answers: Mapping[str, str]

    @classmethod
    def of(cls, version: str, text: str) -> "Sample":
        """Case and punctuation are dropped. A reply with no numbers is one answer."""
        lines = dict(_NUMBERED.findall(text)) or {"all": text}
        words = {number: " ".join(_WORD.findall(line.lower())) for number, line in lines.items()}
        return cls(version, {number: each[:_LONGEST_ANSWER] for number, each in words.items()})


Likeness = Callable[[Sample, Sample], float]


def looks_changed(old: Sequence[Sample], new: Sequence[Sample]) -> bool:
    """Whether more samples are worth their cost."""
    return any(_shifts(old, new, alike)(range(len(old))) >= _SMALLEST_SHIFT for alike in _RESPECTS)


def has_changed(old: Sequence[Sample], new: Sequence[Sample]) -> bool:
    """Whether the versions or the answers differ by more than chance explains."""
    return any(_is_beyond_chance(old, new, alike) for alike in _RESPECTS)


def habits(samples: Sequence[Sample]) -> list[tuple[str, str]]:
    """The version and the answers that most of the samples share."""
    said = Counter(pair for each in samples for pair in (("", each.version), *each.answers.items()))
    return sorted(pair for pair, count in said.items() if count > len(samples) / 2)


def _same_version(one: Sample, other: Sample) -> float:
    return one.version == other.version


def _same_answers(one: Sample, other: Sample) -> float:
    numbers = {*one.answers, *other.answers}
    return sum(one.answers.get(each) == other.answers.get(each) for each in numbers) / len(numbers)


_RESPECTS = (_same_version, _same_answers)


def _is_beyond_chance(old: Sequence[Sample], new: Sequence[Sample], alike: Likeness) -> bool:
    shift = _shifts(old, new, alike)
    seen, count = shift(range(len(old))), len(old) + len(new)
    if seen < _SMALLEST_SHIFT:
        return False
    allowed = int(_BY_CHANCE * comb(count, len(old)))
    deals = combinations(range(count), len(old))
    as_large = (dealt for dealt in deals if shift(dealt) >= seen - _ROUNDING)
    return next(islice(as_large, allowed, None), None) is None


def _shifts(
    old: Sequence[Sample], new: Sequence[Sample], alike: Likeness
) -> Callable[[Sequence[int]], float]:
    """For any places of the old set: how much more alike samples are within sets than across."""
    pool = [*old, *new]
    table = [[alike(one, other) for other in pool] for one in pool]
    to_others = [sum(row) - row[place] for place, row in enumerate(table)]
    total = sum(to_others) / 2

    def shift(places: Sequence[int]) -> float:
        within_old = sum(table[one][other] for one, other in combinations(places, 2))
        across = sum(to_others[place] for place in places) - 2 * within_old
        within_new = total - within_old - across
        within = within_old / comb(len(old), 2) + within_new / comb(len(new), 2)
        return within / 2 - across / (len(old) * len(new))

    return shift
