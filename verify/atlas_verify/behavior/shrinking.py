"""Simpler versions of a script, the boldest first."""

from collections.abc import Iterator

from atlas_verify.behavior.worker.terms import Term, scalar

_COLLECTIONS = ("list", "set", "frozenset", "iterator", "dict")


def simpler(term: Term) -> Iterator[Term]:
    """Each differs in one place and has the same types. Applied again and again, it ends."""
    kind, atom, parts = term
    if kind in ("int", "float"):
        yield from map(scalar, _smaller_numbers(atom))
    elif kind in ("str", "bytes"):
        yield from (Term(kind, text) for text in _shorter_texts(atom))
    elif kind != "choice":
        yield from _with_fewer_parts(term)
        for index, part in enumerate(parts):
            is_field = kind == "record"
            for each in simpler(part.parts[1] if is_field else part):
                yield term.with_part(index, part.with_part(1, each) if is_field else each)


def _with_fewer_parts(term: Term) -> Iterator[Term]:
    kind, atom, parts = term
    if kind in _COLLECTIONS and len(parts) > 2:
        half = len(parts) // 2
        yield from (Term(kind, atom, kept) for kept in ((), parts[:half], parts[half:]))
    for index, part in enumerate(parts):
        is_step = kind == "script" and 0 < index < len(parts) - 1
        if kind in _COLLECTIONS or is_step or part.kind == "keyword":
            yield term.with_part(index)


def _smaller_numbers(number: float) -> list[float]:
    if not abs(number) < float("inf"):
        return []
    whole, sign = int(abs(number)), -1 if number < 0 else 1
    nearer = [whole - (whole >> shift) for shift in range(1, whole.bit_length())]
    options: list[float] = [*(n for n in (0, 1, 2, *nearer) if n < whole)]
    if whole != abs(number):
        options += [n for n in (whole, round(abs(number), 1)) if n != abs(number)]
    signed = [sign * each for each in options] + ([-number] if sign < 0 else [])
    return [type(number)(each) for each in dict.fromkeys(signed)]


def _shorter_texts(text: str) -> list[str]:
    half = len(text) // 2
    cuts = (text[:at] + text[at + 1 :] for at in range(min(len(text), 20)))
    return [each for each in dict.fromkeys(("", text[:half], text[half:], *cuts)) if each != text]
