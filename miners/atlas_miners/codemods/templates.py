"""Anti-unification: the one template of which several edits are instances.

A slot is a place that all the edits have in their old trees. The new code is read, in all edits at
once, as constants and the contents of slots. The slots that it uses become the pattern's holes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from string import ascii_uppercase

from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.respelling import Respelling
from atlas_miners.codemods.slots import (
    Key,
    Piece,
    Slot,
    UnlikeError,
    can_be_hole,
    is_constant,
    is_even,
    key_of,
    next_piece,
    run_of,
    size_of,
)
from atlas_miners.codemods.trees import RUN, indent_at

_MAX_FIXED = 4
"""How many children may stand before, and after, a run."""
_MAX_PIECES = 200
_NOT_LAYOUT = re.compile(r"(#|//).*|/\*[\s\S]*?\*/|[^\s,;]")


@dataclass(frozen=True, eq=False)
class Hole:
    """What may differ from one match to the next."""

    name: str
    nodes: Slot
    is_carried: bool
    """Whether the new code has it too."""
    respelling: Respelling | None = None
    source: "Hole | None" = None
    """The hole that this one respells."""

    @property
    def is_run(self) -> bool:
        return not self.source and any(node.kind == RUN for node in self.nodes)

    @property
    def is_constant(self) -> bool:
        return is_constant(self.nodes)

    def __str__(self) -> str:
        return f"{'$$$' if self.is_run else '$'}{self.name}"


@dataclass(frozen=True)
class Template:
    """The old code and the new, each as text and holes."""

    pattern: tuple[str | Hole, ...]
    fix: tuple[str | Hole, ...]

    @property
    def holes(self) -> list[Hole]:
        return list(dict.fromkeys(each for each in self.pattern if isinstance(each, Hole)))

    @property
    def respelled(self) -> list[Hole]:
        return [each for each in dict.fromkeys(self.fix) if isinstance(each, Hole) and each.source]


def spelled(pieces: Sequence[str | Hole], filled: Mapping[str, str] | None = None) -> str:
    """One side of a template in ast-grep's notation, with text in place of some holes."""
    given = filled or {}
    return "".join(
        given.get(each.name, str(each)) if isinstance(each, Hole) else each for each in pieces
    )


def generalise(edits: Sequence[Edit]) -> Template:
    """The template of some edits. Raises `UnlikeError` if they have none."""
    return _Generaliser(edits).template()


@dataclass
class _Generaliser:
    edits: Sequence[Edit]
    used: set[Key] = field(default_factory=set)

    def template(self) -> Template:
        root = tuple(edit.before for edit in self.edits)
        slots = sorted(self._slots(root), key=lambda slot: (-size_of(slot), slot[0].kind != RUN))
        fix = list(self._read_new_code(slots))
        self.used = {piece.key for piece in fix if piece.key}
        pattern = self._cut(root)
        if not self.used <= {piece.key for piece in pattern}:
            raise UnlikeError("they take their new code from different places")
        names = iter([*ascii_uppercase, *(f"V{number}" for number in range(2 * _MAX_PIECES))])
        holes: dict[tuple[Key | None, Respelling | None], Hole] = {}
        for piece in (*sorted(pattern, key=lambda piece: is_constant(piece.nodes)), *fix):
            if piece.key and (piece.key, piece.respelling) not in holes:
                source = holes[piece.key, None] if piece.respelling else None
                hole = Hole(
                    next(names), piece.nodes, piece.key in self.used, piece.respelling, source
                )
                holes[piece.key, piece.respelling] = hole
        return Template(*(tuple(_with_layout(side, holes)) for side in (pattern, fix)))

    def _slots(self, slot: Slot) -> Iterator[Slot]:
        """The slots that the new code may use. One that is carried whole is not taken apart."""
        is_root = slot[0] is self.edits[0].before
        if can_be_hole(slot) and not (is_root and (is_constant(slot) or not slot[0].is_atom)):
            yield slot
            if self._is_carried(slot):
                return
        if any(node.is_atom for node in slot):
            return
        yield from (run for _, _, run in self._runs(slot))
        heads = list(zip(*(node.children for node in slot), strict=False))
        tails = list(zip(*(node.children[::-1] for node in slot), strict=False))
        for child in heads if is_even(slot) else heads[:_MAX_FIXED] + tails[:_MAX_FIXED]:
            yield from self._slots(child)

    def _is_carried(self, slot: Slot) -> bool:
        return all(
            "\0".join(("", *node.tokens, "")) in "\0".join(("", *edit.after.tokens, ""))
            for node, edit in zip(slot, self.edits, strict=True)
        )

    def _runs(self, slot: Slot) -> Iterator[tuple[int, int, Slot]]:
        """Each run of children, with how many stand before and after it."""
        fewest, edge = min(len(node.children) for node in slot), int(slot[0].is_list)
        if not is_even(slot):
            for head in range(edge, min(fewest - edge, _MAX_FIXED) + 1):
                for tail in range(edge, min(fewest - head, _MAX_FIXED) + 1):
                    yield head, tail, run_of(slot, head, tail)
        elif edge and slot[0].kind != "parenthesized_expression":
            # Lists of one length may be of any, unless the edit tells their items apart.
            for head in range(1, fewest - 1):
                yield head, 1, run_of(slot, head, 1)
                item = tuple(node.children[head] for node in slot)
                if not is_constant(item) and any(map(self._is_carried, self._slots(item))):
                    break

    def _read_new_code(self, slots: Sequence[Slot]) -> Iterator[Piece]:
        afters = [edit.after for edit in self.edits]
        at = [0] * len(afters)
        for _ in range(_MAX_PIECES):
            if all(place == len(after.tokens) for place, after in zip(at, afters, strict=True)):
                return
            piece, lengths = next_piece(slots, afters, at)
            at = [place + length for place, length in zip(at, lengths, strict=True)]
            yield piece
        raise UnlikeError("they write too much new code")

    def _cut(self, slot: Slot) -> list[Piece]:
        """The old code of a slot, down to the holes."""
        hole = [Piece(slot, key_of(slot))]
        if key_of(slot) in self.used and can_be_hole(slot):
            return hole
        if all(node.is_atom for node in slot) and is_constant(slot):
            return [Piece(slot)]
        try:
            pieces = [piece for child in self._children(slot) for piece in self._cut(child)]
        except UnlikeError:
            if can_be_hole(slot):
                return hole
            raise
        if len(pieces) > _MAX_PIECES:
            raise UnlikeError("they replace too much code")
        if is_constant(slot) or any(map(self._is_telling, pieces)):
            return pieces
        if all(node.is_list for node in slot):
            inner = run_of(slot, 1, 1)
            return [pieces[0], Piece(inner, key_of(inner)), pieces[-1]]
        return hole if can_be_hole(slot) else pieces

    def _is_telling(self, piece: Piece) -> bool:
        return piece.key in self.used if piece.key else bool(re.search(r"\w", piece.nodes[0].text))

    def _children(self, slot: Slot) -> list[Slot]:
        if any(not node.children for node in slot):
            raise UnlikeError("they replace different code")
        heads = list(zip(*(node.children for node in slot), strict=False))
        tails = list(zip(*(node.children[::-1] for node in slot), strict=False))
        for head, tail, run in self._runs(slot):
            if key_of(run) in self.used:
                return [*heads[:head], run, *tails[:tail][::-1]]
        if is_even(slot):
            return heads
        if slot[0].kind == RUN or len({node.kind for node in slot}) > 1:
            raise UnlikeError("they replace different code")

        def is_fixed(child: Slot) -> bool:
            return is_constant(child) or any(key_of(s) in self.used for s in self._slots(child))

        edge = int(slot[0].is_list)
        first = list(takewhile(is_fixed, heads[: len(heads) - edge]))
        last = list(takewhile(is_fixed, tails[: len(tails) - len(first)]))
        return [*first, run_of(slot, len(first), len(last)), *last[::-1]]


def _with_layout(
    pieces: Sequence[Piece], holes: Mapping[tuple[Key | None, Respelling | None], Hole]
) -> Iterator[str | Hole]:
    """The pieces, with what most edits have between them."""
    shown = [holes[p.key, p.respelling] if p.key else p.nodes[0].text for p in pieces]
    yield from shown[:1]
    for (left, right), piece in zip(pairwise(pieces), shown[1:], strict=True):
        gaps = Counter(
            _NOT_LAYOUT.sub("", a.source[a.end : b.start]).replace(
                "\n" + indent_at(a.source, first.start if first.tokens else a.start), "\n"
            )
            for first, a, b in zip(pieces[0].nodes, left.nodes, right.nodes, strict=True)
            if a.tokens and b.tokens
        )
        yield min(gaps, key=lambda gap: ("\n" in gap, -gaps[gap], len(gap)), default="")
        yield piece
