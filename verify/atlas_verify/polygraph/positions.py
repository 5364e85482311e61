"""Lines and columns as mutation-testing-elements counts them, which is JavaScript's way."""

import re
from bisect import bisect_right

_BREAK = re.compile(rb"\r\n|[\r\n]|\xe2\x80[\xa8\xa9]")


class Positions:
    """Between offsets in bytes and positions. Both parts count from 1, columns in UTF-16 units."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        breaks = list(_BREAK.finditer(source))
        self._starts = [0, *(each.end() for each in breaks)]
        self._ends = [*(each.start() for each in breaks), len(source)]

    def at(self, offset: int) -> dict[str, int]:
        """The position of an offset."""
        line = bisect_right(self._starts, offset)
        before = _units(self._source[self._starts[line - 1] : offset])
        return {"line": line, "column": len(before) // 2 + 1}

    def offset(self, line: int, column: int) -> int:
        """The offset of a position. Raises `ValueError` if the source has no such place."""
        if 0 < line <= len(self._starts):
            start = self._starts[line - 1]
            units = _units(self._source[start : self._ends[line - 1]])
            if 0 < column <= len(units) // 2 + 1:
                before = units[: 2 * (column - 1)].decode("utf-16-le", "surrogatepass")
                return start + len(before.encode(errors="surrogateescape"))
        raise ValueError(f"there is no line {line}, column {column}")


def _units(text: bytes) -> bytes:
    return text.decode(errors="surrogateescape").encode("utf-16-le", "surrogatepass")
