"""Wording that the messages of every floor share."""

import time
from collections.abc import Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 file`, `2,048 files`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def a_few(names: Sequence[str], shown: int = 3) -> str:
    """`a, b, c and 2 more`."""
    more = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {more:,} more" if more > 0 else "")


def iso(moment: float) -> str:
    """A time as JSON gives it."""
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(moment))


def utc_day(moment: float) -> str:
    """The date in UTC, as `2026-03-31`."""
    return time.strftime("%Y-%m-%d", time.gmtime(moment))
