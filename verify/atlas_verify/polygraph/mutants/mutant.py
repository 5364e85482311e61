"""One wrong version of a file, and its patch."""

import re
from dataclasses import dataclass

_CONTEXT_LINES = 3
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTING = re.compile(r'["\\\x00-\x1f\x7f]')


@dataclass(frozen=True)
class Mutant:
    """The bytes from `start` up to `end` replaced. The file keeps its number of lines."""

    path: str
    line: int
    """The first line that it alters."""
    start: int
    end: int
    replacement: bytes
    operator: str
    hint: str
    """The test that is missing if it survives."""

    def apply(self, source: bytes) -> bytes:
        """The mutated file."""
        return source[: self.start] + self.replacement + source[self.end :]

    def diff(self, source: bytes) -> str:
        """A patch for `git apply`. Bytes that are not UTF-8 come as surrogate escapes."""
        first, last = line_start(source, self.start), line_end(source, self.end)
        top, bottom = first, last
        for _ in range(_CONTEXT_LINES):
            top, bottom = line_start(source, max(top - 1, 0)), line_end(source, bottom)
        above, old, below = source[top:first], source[first:last], source[last:bottom]
        new = source[first : self.start] + self.replacement + source[self.end : last]
        number = source.count(b"\n", 0, top) + 1
        before, after = (len(_LINE.findall(above + middle + below)) for middle in (old, new))
        body = _marked(b" ", above) + _marked(b"-", old) + _marked(b"+", new) + _marked(b" ", below)
        return (
            f"--- {_header_name('a/' + self.path)}\n+++ {_header_name('b/' + self.path)}\n"
            f"@@ -{number},{before} +{number},{after} @@\n{body.decode(errors='surrogateescape')}"
        )


def line_start(source: bytes, offset: int) -> int:
    """Where the line that holds an offset begins."""
    return source.rfind(b"\n", 0, offset) + 1


def line_end(source: bytes, offset: int) -> int:
    """Where the line after the one that holds an offset begins."""
    return source.find(b"\n", offset) + 1 or len(source)


def _marked(mark: bytes, text: bytes) -> bytes:
    marked = b"".join(mark + line for line in _LINE.findall(text))
    if marked and not marked.endswith(b"\n"):
        return marked + b"\n\\ No newline at end of file\n"
    return marked


def _header_name(name: str) -> str:
    if _NEEDS_QUOTING.search(name):
        return '"' + _NEEDS_QUOTING.sub(lambda found: f"\\{ord(found[0]):03o}", name) + '"'
    # The tab tells git that what follows a space is no timestamp.
    return name + "\t" if " " in name else name
