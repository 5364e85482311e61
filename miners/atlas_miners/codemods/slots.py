"""Slots, which are places that several edits have in common, and finding them in the new code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_miners.codemods.respelling import UNBRACKETED, Respelling, respelling_of
from atlas_miners.codemods.trees import CLOSERS, RUN, Node

Slot = tuple[Node, ...]
"""One node of each edit."""
Key = tuple[bool, tuple[tuple[str, ...], ...]]
"""Whether a slot is a run, and its tokens. Slots that read alike in every edit are one hole."""


class UnlikeError(Exception):
    """Some edits are not instances of one template. The argument says why."""


@dataclass(frozen=True)
class Piece:
    """A token that all edits share, or a hole, with where it stands in each."""

    nodes: Slot
    key: Key | None = None
    respelling: Respelling | None = None


def next_piece(
    slots: Sequence[Slot], afters: Sequence[Node], at: Sequence[int]
) -> tuple[Piece, list[int]]:
    """What all the new code goes on with, and how many tokens of each that is."""

    def taken(lengths: Sequence[int]) -> Slot:
        return tuple(
            Node.run(after.atoms[place : place + length], after.source)
            for after, place, length in zip(afters, at, lengths, strict=True)
        )

    for slot in slots:
        if lengths := _lengths(slot, afters, at):
            return Piece(taken(lengths), key_of(slot)), lengths
        # ast-grep has no hole for the clauses of a comprehension, so its text is cut instead.
        if all(node.kind == "list_comprehension" for node in slot):
            inner = [node.tokens[1:-1] for node in slot]
            rows = zip(inner, afters, at, strict=True)
            if all(after.tokens[n : n + len(row)] == row for row, after, n in rows):
                lengths = [len(row) for row in inner]
                return Piece(taken(lengths), key_of(slot), UNBRACKETED), lengths
    ones = [1] * len(afters)
    words = [node.text for node in taken(ones)]
    if len(set(words)) == 1:
        return Piece(taken(ones)), ones
    for slot in slots:
        is_token = all(words) and all(node.is_atom for node in slot)
        if is_token and (found := respelling_of([node.text for node in slot], words)):
            return Piece(taken(ones), key_of(slot), found), ones
    raise UnlikeError("they write different code")


def _lengths(slot: Slot, afters: Sequence[Node], at: Sequence[int]) -> list[int] | None:
    """How many tokens a slot explains in each edit. Some may have added or dropped parentheses."""
    lengths = []
    for node, after, place in zip(slot, afters, at, strict=True):
        forms = [node.tokens, ("(", *node.tokens, ")")]
        if node.kind == "parenthesized_expression":
            forms.append(node.tokens[1:-1])
        found = next((f for f in forms if after.tokens[place : place + len(f)] == f), None)
        if found is None:
            return None
        lengths.append(len(found))
    if all(
        length != len(node.tokens) or not length for node, length in zip(slot, lengths, strict=True)
    ):
        return None
    if slot[0].kind == RUN and is_even(slot):
        return lengths if _ends_a_list(afters[0], at[0], lengths[0]) else None
    return lengths


def _ends_a_list(after: Node, place: int, length: int) -> bool:
    """Whether some tokens are the last items between a pair of brackets."""
    closer = after.atoms[place + length : place + length + 1]
    parent = closer[0].raw.parent() if closer and closer[0].raw else None
    if not parent or closer[0].kind not in CLOSERS or parent.kind() == "parenthesized_expression":
        return False
    items = Node.of(parent, after.source)
    return items.is_list and after.atoms[place].start in [each.start for each in items.children]


def run_of(slot: Slot, head: int, tail: int) -> Slot:
    """The children between the first `head` and the last `tail`."""
    return tuple(Node.run(n.children[head : len(n.children) - tail], n.source) for n in slot)


def can_be_hole(slot: Slot) -> bool:
    """Brackets cannot be left to a hole where the grammar asks for them, as in a call."""
    return all(node.is_named for node in slot) and not all(map(_is_frame, slot))


def _is_frame(node: Node) -> bool:
    if node.kind in ("for_in_clause", "if_clause", "generator_expression"):
        return True
    return node.is_list and bool(re.search("argument|parameter|block|body|token_tree", node.kind))


def key_of(slot: Slot) -> Key:
    """What tells one hole from another."""
    return slot[0].kind == RUN, tuple(node.tokens for node in slot)


def size_of(slot: Slot) -> int:
    """How many tokens it has in all the edits."""
    return sum(len(node.tokens) for node in slot)


def is_constant(slot: Slot) -> bool:
    """Whether it reads the same in every edit."""
    return len({node.tokens for node in slot}) == 1


def is_even(slot: Slot) -> bool:
    """Whether it has as many children in every edit."""
    return len({len(node.children) for node in slot}) == 1
