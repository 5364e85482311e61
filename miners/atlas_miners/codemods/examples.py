"""Examples: cutting one out of its file, and replaying it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Example, Rule
from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.rewriting import rewrite
from atlas_miners.codemods.splicing import Splice, removal, splice
from atlas_miners.codemods.trees import (
    BLOCKS,
    errors_in,
    is_comment,
    line_end,
    line_start,
    parse,
    span,
)
from atlas_miners.sequences import shared_ends, shared_start

_MAX_LINES = 12


def example_of(edit: Edit, rules: Sequence[Rule] = ()) -> Example:
    """An edit in as little of its file as it takes to parse, and for the rules to match it."""
    node, text = edit.before.raw, edit.revision.before
    assert node is not None
    start, end = edit.before.start, edit.before.end + any(rule.drops_semicolon for rule in rules)
    if not edit.after.tokens:
        gone = removal(node, text)
        start, end = gone.start, gone.end
    code, at = surroundings(node, text, edit.language.name, rules, edit.after.text)
    shift = at - edit.before.start
    after = code[: max(start + shift, 0)] + edit.after.text + code[end + shift :]
    return _shortened(Example(edit.language.name, code, after, edit.place), rules)


def _shortened(example: Example, rules: Sequence[Rule]) -> Example:
    """An edit to the head of a long definition, without most of the body that it carries along."""
    before, after = example.before, example.after or ""
    if before.count("\n") <= _MAX_LINES:
        return example
    head, tail = shared_ends(before, after)
    root = parse(before, example.language)
    spare = _spare_lines(before, root, head, len(before) - tail + 1, False)
    old, new, done = "", "", 0
    for first, last in [*sorted(spare), (len(before), len(before))]:
        is_around = done <= head and first >= len(before) - tail
        old += before[done:first]
        new += after[done : first + len(after) - len(before)] if is_around else before[done:first]
        done = max(done, last)
    short = replace(example, before=old, after=new)
    is_sound = not errors_in(parse(old, example.language)) and old != new
    return short if is_sound and (not rules or replay(rules, short) == new) else example


def surroundings(
    node: SgNode, text: str, language: str, rules: Sequence[Rule], after: str | None = None
) -> tuple[str, int]:
    """The least code around a node in which the rules still match it, and its position there.

    `after` is what the node becomes, if that is known.
    """
    for code, at in _cuts(node, text, after):
        root = parse(code, language)
        starts = [span(match)[0] for rule in rules for match in rule.find(root)]
        if (at in starts or not rules) and not errors_in(root):
            return code, at
    return text, span(node)[0]


def _cuts(node: SgNode, text: str, after: str | None) -> Iterator[tuple[str, int]]:
    """A node's statement, and then that with the definitions around it."""
    chain = [node, *node.ancestors()]
    statement = next((n for n in chain if (p := n.parent()) and p.kind() in BLOCKS), chain[-1])
    first, last = span(statement)
    margin = text[line_start(text, first) : first]
    keeps_margin = after == "" or "\n" in node.text() + (after or "")
    if not margin.strip() and not (margin and keeps_margin):
        head, tail = (
            part.replace("\n" + margin, "\n")
            for part in _pruned(text, first, line_end(text, last - 1), statement, node)
        )
        yield head + tail, len(head)
    head, tail = _pruned(text, 0, len(text), chain[-1], node, after == "")
    yield head + tail, len(head)


def replay(rules: Sequence[Rule], example: Example) -> str:
    """What the rules make of an example. Matches away from its edit are code not yet edited."""
    before, after = example.before, example.after or ""
    if not rules:
        return before
    root = parse(before, example.language)
    touching = edited_matches(rules, example, root)

    def result(chosen: Sequence[Splice]) -> str:
        spans = {span(each.node) for each in chosen}
        return rewrite(rules, before, lambda each: span(each.node) in spans, root).text

    whole = result(touching)
    return after if whole != after and any(result([s]) == after for s in touching) else whole


def edited_matches(rules: Sequence[Rule], example: Example, root: SgNode) -> list[Splice]:
    """The matches in an example that touch what it changes."""
    before, after = example.before, example.after or ""
    head = shared_start(before, after)
    tail = len(before) - shared_start(before[::-1], after[::-1])
    splices = (splice(rule, node, before) for rule in rules for node in rule.find(root))
    return [s for s in splices if s.start <= max(head, tail) and min(head, tail) <= s.end]


def _pruned(
    text: str, start: int, end: int, top: SgNode, node: SgNode, is_removed: bool = False
) -> tuple[str, str]:
    """A stretch without the statements that have nothing to do with a node, cut at the node."""
    at = span(node)[0]
    head, tail = "", ""
    for first, last in [*sorted(_spare_lines(text, top, *span(node), is_removed)), (end, end)]:
        first = max(first, start)
        head += text[start : min(first, at)]
        tail += text[max(start, at) : first]
        start = max(start, last)
    return head.lstrip("\n"), tail.rstrip("\n") + "\n"


def _spare_lines(
    text: str, parent: SgNode, start: int, end: int, is_removed: bool
) -> Iterator[tuple[int, int]]:
    children = parent.named_children()
    is_block = parent.kind() in BLOCKS
    needed = [each for each in children if span(each)[0] < end and start < span(each)[1]]
    # A block may not be empty.
    rest = [each for each in children if each not in needed and not is_comment(each.kind())]
    if not needed or (is_block and is_removed and span(needed[0])[0] == start):
        needed += rest[:1]
    for child in children:
        first, last = span(child)
        line, stop = line_start(text, first), line_end(text, last - 1)
        has_its_lines = not text[line:first].strip() and text[last:stop].strip() in ("", ";")
        if is_block and child not in needed and has_its_lines:
            yield len(text[:line].rstrip("\n")) + 1 if line else 0, stop
        elif not start <= first < last <= end and "\n" in text[first:last]:
            yield from _spare_lines(text, child, start, end, is_removed)
