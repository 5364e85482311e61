"""JavaScript's chains of members and calls, whose meaning depends on where they end.

If `a` is null, `a?.b.c` is undefined, and `(a?.b).c` throws. Yet the two have one tree.
"""

import re

from ast_grep_py import SgNode

from atlas_miners.codemods.trees import span

LANGUAGES = ("javascript", "typescript", "tsx")
_LINKS = ("member_expression", "subscript_expression", "call_expression", "non_null_expression")
_NEW = re.compile(r"\bnew\s*$")
_NEW_CHARACTERS = 80


def may_end_early(node: SgNode) -> bool:
    """Whether it is a chain with a `?.` in it."""
    while node.kind() in _LINKS:
        if _is_optional(node):
            return True
        node = node.children()[0]
    return False


def next_link(node: SgNode) -> SgNode | None:
    """The member or call that goes on from a node. TypeScript's `!` is none."""
    parent = node.parent()
    if parent is None or parent.kind() not in _LINKS or span(parent)[0] != span(node)[0]:
        return None
    return next_link(parent) if parent.kind() == "non_null_expression" else parent


def skips_next_link(node: SgNode) -> bool:
    """Whether a `?.` in a node also guards what follows it, which has no `?.` of its own."""
    link = next_link(node)
    return link is not None and not _is_optional(link) and may_end_early(node)


def meets_new(node: SgNode, text: str, start: int) -> bool:
    """Whether a `new` may take too much or too little, where a node stands at `start` of a text."""
    before = text[max(start - _NEW_CHARACTERS, 0) : start]
    return node.kind() == "new_expression" or (node.kind() in _LINKS and bool(_NEW.search(before)))


def _is_optional(link: SgNode) -> bool:
    return any(child.kind() in ("optional_chain", "?.") for child in link.children())
