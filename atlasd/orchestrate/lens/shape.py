"""What the lens sees of a change: a few counts, and none of its text."""

import re
from dataclasses import dataclass

from atlas_miners.patches import parse_patch
from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of

FORMAT = 1
"""The version of the counts. Verdicts and lenses of another one are not used."""

_COMMENT = re.compile(rb"^\s*(#(\s|$)|//|/\*|\*(\s|/|$))")
_BRANCH = re.compile(rb"\b(if|elif|elsif|unless|for|while|case|when|match)\b")
_MUFFLER = re.compile(rb"\b(except|catch|rescue|noqa|nolint|eslint-disable|ts-ignore)\b|: ignore")
_LEFTOVER = re.compile(rb"\b(TODO|FIXME|XXX|print|println|console\.log|breakpoint|debugger)\b")


@dataclass(frozen=True)
class Shape:
    """Tests are left out: a benchmark's patches have none, and to delete them must gain nothing."""

    files: int = 0
    new_files: int = 0
    other_files: int = 0
    """Those in no programming language."""
    added: int = 0
    removed: int = 0
    comments: int = 0
    branches: int = 0
    mufflers: int = 0
    """Lines that catch an error or silence a checker."""
    leftovers: int = 0
    """Lines that print, or that put something off. The last four count added lines."""

    @classmethod
    def of(cls, patch: bytes) -> "Shape":
        """The shape of a patch as git prints it."""
        files = [file for file in parse_patch(patch) if not is_test(file.path)]
        hunks = [hunk for file in files for hunk in file.hunks]
        added = [line for hunk in hunks for line in hunk.added]
        kinds = (_COMMENT, _BRANCH, _MUFFLER, _LEFTOVER)
        return cls(
            len(files),
            sum(file.old_path is None for file in files),
            sum(language_of(file.path) is None for file in files),
            len(added),
            sum(len(hunk.removed) for hunk in hunks),
            *(sum(bool(kind.search(line)) for line in added) for kind in kinds),
        )

    @property
    def lines(self) -> int:
        """The size of the change."""
        return self.added + self.removed

    @property
    def magnitude(self) -> int:
        """Sizes tie within 1, 2 to 3, 4 to 7, 8 to 15 lines, and so on."""
        return self.lines.bit_length()
