"""What the text of a shell command says about the files that it writes.

This is no shell parser. It only has to tell a file that the command may have written from one that
a person saved while it ran, and where it cannot, the lines are unknown.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from atlas_miners.provenance.contents import read_file
from atlas_miners.provenance.marks import Mark, marks_of

_MAX_SCRIPTS = 5
_MAX_NAMED_WORDS = 200
_WORD = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|([^\s'";|&<>()]+)""")
_STEP = re.compile(r"[^;|&\n]+")
_REDIRECTION = re.compile(r">.*")
_RUNNER = r"(?:\w+=\S*|time|env|npx|timeout \S+|\S+ run|\S+ exec|\S*python[\d.]* -m)\s+"
_ONLY_READS = re.compile(
    rf"\s*(?:{_RUNNER})*(?:\S*/)?(?:cat|head|tail|ls|wc|grep|rg|diff|git(?! mv)|atlas|pytest"
    r"|unittest|tox|mypy|pyright|tsc|jest|vitest|mocha|rspec|\w+ test|node --test)\s"
)
_SCRIPT = re.compile(
    rf"\s*(?:{_RUNNER})*(?:(?:\S*/)?(?:sh|bash|zsh|source|\.|python[\d.]*|node|ruby|perl)\s+)?"
    r"""['"]?((?<=')[^']+|(?<=")[^"]+|[^\s'"]+)"""
)
_GLOB = re.compile(r"[\w./-]*\*[\w./*-]*\.\w+")
_GIT = re.compile(r"\bgit\b")
_BRINGS_TEXT = re.compile(
    r"(?:^|[;|&(])\s*(?:git\s+(?:-\S+\s+(?:\S+\s+)?)*?(?:apply|am|show|cat-file|archive)"
    r"|patch|curl|wget|gh|scp|rsync|tar|unzip)\s",
    re.MULTILINE,
)


class CommandText:
    """A command that ran in `folder`, together with the scripts that it runs."""

    def __init__(self, command: str, folder: Path) -> None:
        self._command, self._folder = command, folder
        scripts = _scripts(command, folder)
        self._text = "\n".join([command, *scripts.values()])
        self._aims = set(_aims(self._text)) - scripts.keys()
        self._globs = [aim for aim in self._aims if _GLOB.fullmatch(aim)]

    @property
    def uses_git(self) -> bool:
        """Whether it may have brought lines from history."""
        return bool(_GIT.search(self._text))

    @property
    def brings_text(self) -> bool:
        """Whether it applies a patch, downloads, or prints from git: text that others wrote."""
        return bool(_BRINGS_TEXT.search(self._text))

    def spelled_lines(self) -> set[Mark]:
        """The lines that stand in the command itself: bare, quoted, or added by a patch."""
        lines = self._command.split("\n")
        forms = [*lines, *(line.removeprefix("+") for line in lines), *_words(self._command)]
        return set(marks_of("\n".join(forms).encode(errors="replace")))

    def named_files(self, root: Path) -> set[str]:
        """The files of the worktree at `root` that the command names, to read or to write."""
        words = list(dict.fromkeys(_words(self._command)))[:_MAX_NAMED_WORDS]
        paths = [os.path.normpath(self._folder / word) for word in words]
        inside = f"{root}/"
        return {p.removeprefix(inside) for p in paths if p.startswith(inside) and os.path.isfile(p)}

    def may_write(self, path: str) -> bool:
        """Whether it names a file, other than to read, run or test it."""
        whole = f"/{path}"
        return any(whole.endswith(f"/{aim}") or aim.endswith(whole) for aim in self._aims) or any(
            fnmatchcase(whole, f"*/{glob}") for glob in self._globs
        )


def _words(text: str) -> Iterator[str]:
    return (match[match.lastindex or 0] for match in _WORD.finditer(text))


def _aims(text: str) -> Iterator[str]:
    """The words that may be the end of a written file's path."""
    for step in _STEP.findall(text):
        parts = _REDIRECTION.findall(step) if _ONLY_READS.match(step) else [step]
        yield from (_tail(word) for part in parts for word in _words(part))
        # A path in code that is itself quoted, as after `python -c`.
        yield from (_tail(word) for part in parts for word in re.split(r"[^\w./*-]+", part))


def _tail(word: str) -> str:
    return os.path.normpath(word).rpartition("../")[2]


def _scripts(command: str, folder: Path) -> dict[str, str]:
    """The text of each script that the command runs, by its name."""
    steps = (step for step in _STEP.findall(command) if "\0" not in step)
    names = dict.fromkeys(found[1] for step in steps if (found := _SCRIPT.match(step)))
    files = [name for name in names if os.path.isfile(folder / name)][:_MAX_SCRIPTS]
    return {_tail(name): os.fsdecode(read_file(folder / name) or b"") for name in files}
