"""Whether a model has drifted, or recovered. There is no I/O here.

The test is paired: a task is compared only with its own past, so a change of slice moves nothing.
Its z is that of shuffling each task's values between two spans of nights, which for passes is the
Cochran-Mantel-Haenszel test. It is sequential: each night, every recent night is tried as the one
on which a change began. `evals/canary_drift.py` measures what the thresholds give.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from atlasd.canary.measures import (
    BASELINE_NIGHTS,
    BY_KEY,
    FEWEST_BASELINE_NIGHTS,
    HELD_NIGHTS,
    MEASURES,
    PASS_RATE,
    Shift,
)

LONGEST_SPAN = 30
PASS_Z = 2.9
BEHAVIOUR_Z = 3.0
RECOVERY_Z = 2.5
CALM_NIGHTS = 21
"""So many nights at the baseline end an alert that was too faint to be told from them."""
_LEFT_OF_A_SHIFT, _LEFT_ON_A_NIGHT = 0.25, 0.75
"""How much of a shift may be left at recovery: on the whole, and on each of the last nights."""
_TINY = 1e-9

Nights = NDArray[np.float64]
"""By night, task and measure, oldest first. NaN where nothing was measured."""
Spans = NDArray[np.bool_]
"""Each row picks some nights."""

_LEAST = np.array([measure.least for measure in MEASURES])
_IS_SHARE = np.array([measure.is_share for measure in MEASURES])
_WORSE = np.array([measure.worse for measure in MEASURES])
_Z = np.array([PASS_Z if measure is PASS_RATE else BEHAVIOUR_Z for measure in MEASURES])


@dataclass(frozen=True)
class Drift:
    """A confirmed change."""

    onset: int
    """The index of the night on which it most likely began."""
    shifts: tuple[Shift, ...]


class _Comparison(NamedTuple):
    """Each is by pair of spans and by measure."""

    before: Nights
    after: Nights
    z: Nights
    attempts: Nights

    def shift(self, row: int, column: int) -> Shift:
        before, after, z, attempts = (float(each[row, column]) for each in self)
        return Shift(MEASURES[column].key, before, after, z, round(attempts))


def as_nights(nights: Sequence[Mapping[str, Mapping[str, float]]]) -> Nights:
    """From each night's figures, by task and then by a measure's key."""
    tasks = sorted({task for night in nights for task in night})
    values = [
        [[night.get(task, {}).get(key, np.nan) for key in BY_KEY] for task in tasks]
        for night in nights
    ]
    return np.array(values, dtype=float).reshape(len(nights), len(tasks), len(MEASURES))


def find_drift(nights: Nights) -> Drift | None:
    """A fall in the pass rate, or a move of two behaviours, that still holds on the last night."""
    count = len(nights)
    onsets = np.arange(max(count - LONGEST_SPAN, FEWEST_BASELINE_NIGHTS), count - HELD_NIGHTS + 1)
    before, after = _baselines(count, onsets), np.arange(count) >= onsets[:, None]
    whole = _compare(nights, before, after)
    moved = _is_large(whole) & (abs(whole.z) >= _Z) & (whole.z * _WORSE >= 0)
    rows = np.flatnonzero(moved[:, 0] | (moved.sum(axis=1) >= 2))
    for row in sorted(rows, key=lambda row: -np.sum(whole.z[row] ** 2 * moved[row])):
        held = moved[row] & _holds(nights, before[row], after[row], np.sign(whole.z[row]))
        shifts = tuple(whole.shift(int(row), int(column)) for column in np.flatnonzero(held))
        behaviours = {BY_KEY[each.measure].behaviour or each.measure for each in shifts}
        if PASS_RATE.key in behaviours or len(behaviours) >= 2:
            return Drift(int(onsets[row]), shifts)
    return None


def find_recovery(nights: Nights, drift: Drift) -> int | None:
    """The index of the night from which the model is as it was, if it is.

    A fall in the pass rate must be undone. Of behaviours alone, all must be back.
    """
    count, at = len(nights), np.arange(len(nights))
    starts = np.arange(
        max(drift.onset + HELD_NIGHTS, count - LONGEST_SPAN), count - HELD_NIGHTS + 1
    )
    lately = at >= starts[:, None]
    baseline = _baselines(count, np.array([drift.onset]))
    to_baseline = _compare(nights, baseline, lately)
    to_drift = _compare(nights, (at >= drift.onset) & ~lately, lately)
    last_nights = _compare(nights, baseline, np.eye(count, dtype=bool)[-HELD_NIGHTS:])
    fall = [each for each in drift.shifts if each.measure == PASS_RATE.key]
    back, strength = np.ones(len(starts), dtype=bool), np.zeros(len(starts))
    for shift in fall or drift.shifts:
        column = MEASURES.index(BY_KEY[shift.measure])
        left, each_left = (
            (found.after - found.before)[:, column] / (shift.after - shift.before)
            for found in (to_baseline, last_nights)
        )
        # A night that gave no occasion to measure it has NaN, and does not stand in the way.
        back &= ~np.any(each_left > _LEFT_ON_A_NIGHT)
        z = -np.sign(shift.z) * to_drift.z[:, column]
        back &= (left <= _LEFT_OF_A_SHIFT) & ((z >= RECOVERY_Z) | (count - starts >= CALM_NIGHTS))
        strength += z
    return int(starts[back][np.argmax(strength[back])]) if back.any() else None


def shifts_since(nights: Nights, onset: int) -> list[Shift]:
    """Every measure from a night on, against the baseline before it."""
    count = len(nights)
    found = _compare(nights, _baselines(count, np.array([onset])), np.arange(count)[None] >= onset)
    return [found.shift(0, int(column)) for column in np.flatnonzero(found.attempts[0])]


def _baselines(count: int, onsets: NDArray[np.int64]) -> Spans:
    age = onsets[:, None] - np.arange(count)
    return (age > 0) & (age <= BASELINE_NIGHTS)


def _is_large(found: _Comparison) -> Spans:
    least = np.where(_IS_SHARE, _LEAST, _LEAST * np.maximum(found.before, 1))
    return np.asarray(abs(found.after - found.before) >= least - _TINY)


def _holds(nights: Nights, before: Spans, after: Spans, signs: Nights) -> Spans:
    """By measure: each of the last nights agrees, and the evidence rests on no one night."""
    each_night = np.eye(len(nights), dtype=bool)[after]
    alone = _compare(nights, before[None], each_night[-HELD_NIGHTS:]).z * signs
    without = _compare(nights, before[None], after & ~each_night).z * signs
    return np.asarray((alone > _TINY).all(axis=0) & (without >= _Z).all(axis=0))


def _compare(nights: Nights, before: Spans, after: Spans) -> _Comparison:
    values = np.nan_to_num(nights)
    moments = np.stack([~np.isnan(nights), values, values**2], axis=1)
    n0, sum0, squares0 = np.tensordot(before.astype(float), moments, 1).swapaxes(0, 1)
    n1, sum1, squares1 = np.tensordot(after.astype(float), moments, 1).swapaxes(0, 1)
    paired, n = (n0 > 0) & (n1 > 0), np.maximum(n0 + n1, 2)
    mean = (sum0 + sum1) / n
    spread = np.maximum(squares0 + squares1 - n * mean**2, 0)
    variance = (n0 * n1 / (n * (n - 1)) * spread).sum(axis=1)
    z = (paired * (sum1 - n1 * mean)).sum(axis=1) / np.sqrt(variance + _TINY)
    attempts = (paired * n1).sum(axis=1)
    weights = paired / np.where(attempts, attempts, np.nan)[:, None]
    expected = n1 * sum0 / np.maximum(n0, 1)
    return _Comparison((weights * expected).sum(axis=1), (weights * sum1).sum(axis=1), z, attempts)
