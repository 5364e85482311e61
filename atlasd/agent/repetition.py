"""Noticing that a model goes round in circles."""

import re
from collections import Counter

from atlasd.agent.tool import Outcome, arguments_of
from atlasd.models.messages import ToolCall

WARN_AT = 3
STOP_AT = 6
_VARYING = re.compile(r"\d+[.:]\d+|\d+ ?ms\b|0x[0-9a-f]+|\b[0-9a-f]{8,}\b")
"""Durations, times, addresses and ids, in which two runs of one command differ."""


class Repetition:
    """Counts each call with its result, however many other calls lie between.

    Only a change that was never made before starts the counts again. So running the tests after
    each new edit is no repetition, while making an edit and taking it back, over and over, is.
    """

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._changes: set[int] = set()

    def count(self, call: ToolCall, outcome: Outcome) -> int:
        """How often this call has now given this result."""
        arguments = repr(sorted(arguments_of(call).items()))
        key = hash((call.name, arguments, _VARYING.sub("", outcome.text)))
        if outcome.changed and key not in self._changes:
            self._changes.add(key)
            self._counts.clear()
        self._counts[key] += 1
        return self._counts[key]
