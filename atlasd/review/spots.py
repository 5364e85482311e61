"""Where a thread's lines are now, and what its suggestion makes of them."""

from dataclasses import dataclass

from atlasd.agent.tools.rewriting import as_seen, rewritten, split
from atlasd.edits.lines import differences
from atlasd.review.threads import Thread

_LINES_AROUND = 4


@dataclass(frozen=True)
class Spot:
    """Lines of a file as it now is."""

    content: bytes
    first: int
    last: int
    is_exact: bool
    """Whether they are the very lines that the reviewer saw. If not, the place is a guess."""

    def excerpt(self, around: int = _LINES_AROUND) -> list[str]:
        """The lines and those around them, numbered, with `>` before the thread's own."""
        start = max(self.first - around, 1)
        rows = split(as_seen(self.content))[start - 1 : self.last + around]
        return [
            f"{'>' if self.first <= number <= self.last else ' '}{number:>5}  {row.rstrip()}"
            for number, row in enumerate(rows, start)
        ]

    def replaced_by(self, suggestion: str) -> bytes:
        """The file with other lines here. It keeps its line ends, and its lack of a last one."""
        lines = split(as_seen(self.content))
        if not lines[self.last - 1].endswith("\n"):
            suggestion = suggestion.removesuffix("\n")
        lines[self.first - 1 : self.last] = [suggestion]
        return rewritten(self.content, "".join(lines))


def spot_of(thread: Thread, pushed: bytes, present: bytes) -> Spot:
    """`pushed` is the file at the pull request's head, whose lines GitHub counts."""
    lines = split(as_seen(present))
    if thread.lines is None:
        return Spot(present, 1, len(lines), is_exact=False)
    first, last = thread.lines
    if thread.is_outdated or thread.is_on_removed_lines:
        shift, is_exact = (_last_line_by_hunk(thread.hunk, lines) or last) - last, False
    else:
        changes = differences(split(as_seen(pushed)), lines)
        above = (each for each in reversed(changes) if each.old.stop < first)
        shift = next((each.new.stop - each.old.stop for each in above), 0)
        is_exact = not any(each.old.stop >= first and each.old.start < last for each in changes)
    first, last = first + shift, last + shift
    end = min(last, len(lines))
    return Spot(present, max(min(first, end), 1), end, is_exact and end == last)


def _last_line_by_hunk(hunk: str, lines: list[str]) -> int | None:
    """Counted on from the nearest line of the hunk that still stands in the file just once."""
    seen = [row[1:].strip() for row in hunk.split("\n") if row.startswith((" ", "+"))]
    present = [line.strip() for line in lines]
    for distance, text in enumerate(reversed(seen)):
        if text and present.count(text) == 1:
            return present.index(text) + 1 + distance
    return None
