"""The files that a shell command plainly writes.

A read must never be denied, so this takes only what is certain: redirections and a few well-known
programs. Whatever else a command writes is found afterwards.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

_MAX_CHARACTERS = 20_000
_HEREDOC = re.compile(r"""(<<-?\s*(['"]?)(\w+)\2[^\n]*\n).*?(?:^\s*\3$|\Z)""", re.DOTALL | re.M)
_TOKEN = re.compile(
    r"""#[^\n]*|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;|&<>()])+)"""
    r"|(?P<sign>&?>[>|&]?|<+|[;|&()\n])",
    re.DOTALL,
)
_WRITES = (">", ">>", ">|", "&>", "&>>")
_BETWEEN_STEPS = (";", "|", "&", "(", ")", "\n")
_UNKNOWN_TEXT = re.compile(r"[$`\0\ud800-\udfff]|^~")
_IN_PLACE = re.compile(r"-[Enprsw]*i|--in-place")
_WRITE_EVERY_OPERAND = ("tee", "rm", "mv", "git rm", "git mv")


def plainly_written(command: str, folder: Path, root: Path) -> list[str]:
    """Paths from `root` that a command, which starts in `folder`, is sure to change or remove."""
    written: list[str] = []
    for words in _steps(command):
        if words == ["("]:  # A subshell may move about and come back.
            break
        if words[0] in ("cd", "pushd", "popd"):
            if words[0] != "cd" or not words[1:] or _UNKNOWN_TEXT.search(words[-1]):
                break
            folder /= words[-1]
        names = (name for name in _targets(words, folder) if not _UNKNOWN_TEXT.search(name))
        written += (os.path.realpath(folder / name) for name in names)
    return [path.removeprefix(f"{root}/") for path in written if path.startswith(f"{root}/")]


def _steps(command: str) -> Iterator[list[str]]:
    """The words of each simple command, as they are spelled."""
    text = _HEREDOC.sub(r"\1", command[:_MAX_CHARACTERS]).replace("\\\n", " ")
    tokens = [match[0] for match in _TOKEN.finditer(text) if match.lastgroup]
    moves = "cd" in tokens
    for is_between, run in groupby(tokens, lambda token: token in _BETWEEN_STEPS):
        words = list(run)
        if not is_between:
            yield words if words[0] != "cd" else [*map(_unquoted, words)]
        elif moves and ")" in words:
            yield ["("]


def _targets(words: Sequence[str], folder: Path) -> Iterator[str]:
    if "[[" in words:  # There `>` compares.
        return
    yield from (_unquoted(name) for sign, name in pairwise(words) if sign in _WRITES)
    own = [
        _unquoted(word)
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if not _is_sign(word) and not _is_sign(before) and not (word.isdigit() and _is_sign(after))
    ]
    program, *operands = [word for word in own if not word.startswith("-")] or [""]
    if program == "git" and operands:
        program = f"git {operands.pop(0)}"
    if program in _WRITE_EVERY_OPERAND and not {"-n", "--dry-run", "--cached"} & set(own):
        yield from operands
    elif program == "cp" and operands[1:] and "-t" not in own:
        *sources, target = operands
        is_folder = os.path.isdir(folder / target)
        yield from (f"{target}/{os.path.basename(e)}" for e in sources) if is_folder else [target]
    elif program in ("sed", "perl") and any(map(_IN_PLACE.match, own)):
        yield from (name for name in operands[1:] if os.path.isfile(folder / name))


def _is_sign(token: str) -> bool:
    return token.startswith(("<", ">", "&>"))


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word))
