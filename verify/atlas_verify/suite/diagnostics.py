"""The errors in the output of linters, type checkers and compilers."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from atlas_store.change import Change

_PATH = r"(?P<path>[^\s:(\[][^:\n]*?\.\w+)"
_FORMATS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        # mypy, flake8, go, javac, rubocop, and ruff's concise format
        rf"^(?:vet: )?{_PATH}:(?P<line>\d+)(?::\d+)?: (?P<message>.+)",
        rf"^ *{_PATH}:(?P<line>\d+):\d+ - (?P<message>.+)",  # pyright, tsc --pretty
        rf"^{_PATH}\((?P<line>\d+),\d+\): (?P<message>.+)",  # tsc
        rf"^(?P<message>\S.*)\n *--> {_PATH}:(?P<line>\d+):\d+",  # rustc, ruff
        rf"^\[ERROR\] {_PATH}:\[(?P<line>\d+),\d+\] (?P<message>.+)",  # maven
        rf"^(?P<message>[Ww]ould reformat|\[warn\]):? {_PATH}$(?P<line>)",  # ruff, black, prettier
    )
)
_ESLINT_FILE = re.compile(r"^(\S.*\.\w+)\n((?: +\d+:\d+ +.*\n)+)", re.MULTILINE)
_ESLINT_ERROR = re.compile(r"^ +(\d+):\d+ +error +(.+)", re.MULTILINE)
_ASIDE = re.compile(r"(note|warning|information|help)\b")
_POSITION = re.compile(r"(?<=\bline )\d+|(?<=\w:)\d+(:\d+)?")


@dataclass(frozen=True)
class Diagnostic:
    """One complaint about one place."""

    path: str
    line: int | None
    message: str


def read_diagnostics(output: str, folder: str, root: str) -> list[Diagnostic]:
    """The errors of a tool that ran in `folder`, with paths from `root`, which is absolute."""
    return [
        Diagnostic(
            posixpath.relpath(posixpath.join(root, folder, path), root),
            int(line) if line else None,
            " ".join(message.split()),
        )
        for path, line, message in _complaints(output)
        if not _ASIDE.match(message)
    ]


def sort_out(
    now: Sequence[Diagnostic], before: Sequence[Diagnostic], change: Change
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The new diagnostics, and those that the base has too, wherever their lines have moved.

    Where a file has more of one kind than before, those on changed lines are taken for new.
    """
    renamed = {file.old_path: file.path for file in change.files}
    changed = {(file.path, line) for file in change.files for line in file.lines}
    allowed: dict[tuple[str, str], int] = defaultdict(int)
    for each in before:
        allowed[renamed.get(each.path, each.path), _POSITION.sub("", each.message)] += 1
    new: list[Diagnostic] = []
    old: list[Diagnostic] = []
    for each in sorted(now, key=lambda each: (each.path, each.line) in changed):
        kind = (each.path, _POSITION.sub("", each.message))
        allowed[kind] -= 1
        (new if allowed[kind] < 0 else old).append(each)
    return new, old


def _complaints(output: str) -> Iterator[tuple[str, str, str]]:
    for pattern in _FORMATS:
        yield from (
            (each["path"], each["line"], each["message"]) for each in pattern.finditer(output)
        )
    for path, block in _ESLINT_FILE.findall(output):
        yield from ((path, line, message) for line, message in _ESLINT_ERROR.findall(block))
