"""How the floors that never print tell a caller how far they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a label, the units done and their total. A total of 0 means unknown."""


def silent(label: str, done: int, total: int) -> None:
    """The progress of a caller who is not watching."""
