"""Edits inside one token, such as `u"a"` to `"a"` or `:key` to `key`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from atlas_miners.sequences import shared_ends, shared_start

_PIECES = re.compile(r"\w+|\W")
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
_MAX_AFFIX = 24
_QUOTES = "'\"`"


@dataclass(frozen=True)
class Respelling:
    """A regular expression and its replacement, which Rust's engine and Python's read alike."""

    old: str
    new: str
    """`${1}` stands for the first group, and `$$` for a dollar sign."""

    def applied(self, text: str) -> str:
        def filled(found: re.Match[str]) -> str:
            return re.sub(r"\$\$|\$\{1\}", lambda m: "$" if m[0] == "$$" else found[1], self.new)

        return re.sub(self.old, filled, text)


UNBRACKETED = Respelling(r"(?s)^.(.*).$", "${1}")


def literally(text: str) -> str:
    """A regular expression for a text. `re.escape` also escapes what Rust's engine refuses."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def respelling_of(olds: Sequence[str], news: Sequence[str]) -> Respelling | None:
    """The one replacement that turns each old token into its new one, if there is any."""
    for guess in (*_word_swaps(olds[0], news[0]), *_affix_swaps(olds, news)):
        if all(guess.applied(old) == new != old for old, new in zip(olds, news, strict=True)):
            return guess
    return None


def _word_swaps(old: str, new: str) -> Iterator[Respelling]:
    before, after = _PIECES.findall(old), _PIECES.findall(new)
    head, tail = shared_ends(before, after)
    gone, come = ("".join(side[head : len(side) - tail]) for side in (before, after))
    if gone and (head or tail):
        left = "^" if not head else r"\b" if gone[0].isalnum() else ""
        right = r"\b" if gone[-1].isalnum() else ""
        yield Respelling(left + literally(gone) + right, come.replace("$", "$$"))


def _affix_swaps(olds: Sequence[str], news: Sequence[str]) -> Iterator[Respelling]:
    old, new = max(zip(olds, news, strict=True), key=lambda pair: len(pair[0]))
    heads = min(*(shared_start(old, each) for each in olds), _MAX_AFFIX)
    tails = min(*(shared_start(old[::-1], each[::-1]) for each in olds), _MAX_AFFIX)
    for head, tail in sorted(((h, t) for h in range(heads + 1) for t in range(tails + 1)), key=sum):
        stem = old[head : len(old) - tail]
        if stem and stem in new:
            first, _, last = (part.replace("$", "$$") for part in new.partition(stem))
            prefix, suffix = literally(old[:head]), literally(old[len(old) - tail :])
            # Between other quotes, a quote or an escape would mean something else.
            inner = rf"[^{_QUOTES}\\]*" if set(first + last) & set(_QUOTES) else ".*"
            if inner == ".*" and head and tail and old[0] in _QUOTES:
                inner = r"[A-Za-z_]\w*"  # Without its quotes, it must be a name.
            yield Respelling(f"^{prefix}({inner}){suffix}$", first + "${1}" + last)
