"""What the word before the cursor may become: a command, its argument, or a file."""

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of

MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]*)"?|(\S*))')
_FILES_OFFERED = 50


@dataclass(frozen=True)
class Offer:
    """One way to complete a word."""

    word: str
    about: str = ""
    ends_input: bool = False
    """Whether nothing is to follow it, so that Enter may send at once."""


@dataclass(frozen=True)
class Completion:
    """The offers for the word that was typed last."""

    typed: str = ""
    offers: Sequence[Offer] = ()


def complete(
    before: str,
    commands: Sequence[Offer],
    arguments: Callable[[str], Mapping[str, str]],
    files: Sequence[str],
) -> Completion:
    """`before` is the text up to the cursor. `arguments` gives a command's choices, described."""
    last = [*MENTION.finditer(before.rpartition("\n")[2])][-1:]
    if last and before.endswith(last[0][0]) and last[0].end() == len(last[0].string):
        found = matching_files(files, last[0][1] or last[0][2] or "", _FILES_OFFERED)
        return Completion(last[0][0], [Offer(f"@{quoted(path)}") for path in found])
    if not before.startswith("/") or "\n" in before:
        return Completion()
    name, space, rest = before.partition(" ")
    if not space:
        return Completion(name, [each for each in commands if each.word.startswith(name.lower())])
    if name == "/add":
        found = matching_files(files, typed := rest.rpartition(" ")[2], _FILES_OFFERED)
        return Completion(typed, [Offer(quoted(path)) for path in found])
    choices = arguments(name[1:]).items()
    wanted = rest.lower()
    offers = [Offer(word, about, True) for word, about in choices if word.startswith(rest)]
    offers = offers or [Offer(w, about, True) for w, about in choices if wanted in about.lower()]
    return Completion(rest, offers)


def matching_files(files: Sequence[str], typed: str, limit: int) -> list[str]:
    """The paths that hold a text in any case: first those whose name starts so, then the short.

    With no text, source comes first, then tests, then the rest.
    """
    if not (wanted := typed.lower()):
        return heapq.nsmallest(limit, files, key=lambda p: (not language_of(p), is_test(p), p))

    def rank(path: str) -> tuple[bool, bool, int]:
        is_named = path.rpartition("/")[2].lower().startswith(wanted)
        return not is_named, path.startswith("."), len(path)

    return heapq.nsmallest(limit, (path for path in files if wanted in path.lower()), key=rank)


def quoted(path: str) -> str:
    """A path as one word."""
    return f'"{path}"' if len(path.split()) > 1 else path


def words_in(text: str) -> list[str]:
    """The words of a text, of which those in double quotes may hold spaces."""
    return [inner or bare for inner, bare in re.findall(r'@?(?:"([^"]+)"|(\S+))', text)]
