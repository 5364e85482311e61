"""Wording that the messages of every floor share."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 file`, `2,048 files`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
