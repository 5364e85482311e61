"""Applying a codemod to one text, and checking the result by a second parse."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Rule
from atlas_miners.codemods.drafts import Draft, parses_as_python, settled
from atlas_miners.codemods.scopes import merging
from atlas_miners.codemods.splicing import Splice, splice
from atlas_miners.codemods.trees import (
    errors_in,
    line_end,
    line_start,
    parse,
    span,
)

_MAX_HALVINGS = 24


@dataclass(frozen=True)
class Site:
    """One match, as the lines that it stands on."""

    start: int
    """Its position in the text, by which it can be declined."""
    line: int
    before: str
    after: str
    problem: str | None = None
    """Why it was left as it is."""


@dataclass(frozen=True)
class Rewritten:
    """A text after a codemod."""

    text: str
    root: SgNode
    sites: tuple[Site, ...]
    spans: tuple[tuple[int, int], ...] = ()
    """Where the new code stands in `text`."""


def rewrite(
    rules: Sequence[Rule],
    text: str,
    wanted: Callable[[Splice], bool] = lambda _: True,
    root: SgNode | None = None,
    begun: Collection[int] = (),
) -> Rewritten:
    """Apply rules of one language. A match that cannot be rewritten safely is left, with why.

    `begun` are the lines of the text on which the edit was made by hand.
    """
    language = rules[0].language
    root = root or parse(text, language)
    found = {span(n): splice(rule, n, text) for rule in rules[::-1] for n in rule.find(root)}
    splices = sorted(filter(wanted, found.values()), key=lambda each: (each.start, -each.end))
    problems = {each: each.problem for each in splices if each.problem}
    problems |= _name_clashes(rules, splices, text, begun)
    sound = [each for each in splices if each not in problems]
    if not sound:
        return Rewritten(text, root, tuple(_sites(text, splices, problems, None)))
    draft, new_root = settled(text, sound, language)
    if _is_broken(language, text, root, draft.text, new_root):
        broken = _culprits(text, root, sound, language) or sound
        problems.update(dict.fromkeys(broken, "the result would not parse"))
        draft, new_root = settled(text, [s for s in sound if s not in problems], language)
        if _is_broken(language, text, root, draft.text, new_root):
            problems.update(dict.fromkeys(sound, "the result would not parse"))
            return Rewritten(text, root, tuple(_sites(text, splices, problems, None)))
    spans = tuple(where for (_, piece), where in draft.spans.items() if piece < 0)
    return Rewritten(draft.text, new_root, tuple(_sites(text, splices, problems, draft)), spans)


def _name_clashes(
    rules: Sequence[Rule], splices: Sequence[Splice], text: str, begun: Collection[int]
) -> dict[Splice, str]:
    problems = {}
    for rule in (each for each in rules if each.fix.isidentifier() and each.fix in text):
        own = {each.node: each for each in splices if each.pieces == (rule.fix,)}
        for node in merging(list(own), rule.fix, rule.language, begun):
            problems[own[node]] = f"its function has a variable `{rule.fix}` already"
    return problems


def _is_broken(language: str, old: str, old_root: SgNode, new: str, new_root: SgNode) -> bool:
    if language == "python":
        # Tree-sitter takes much that Python refuses, so Python judges what it could read before.
        if parses_as_python(new):
            return False
        if parses_as_python(old):
            return True
    return (errors := errors_in(new_root)) > 0 and errors > errors_in(old_root)


def _culprits(text: str, root: SgNode, splices: Sequence[Splice], language: str) -> list[Splice]:
    """The splices that break a text, found by halving. Past a limit, all suspects count."""
    suspects = [splices]
    for _ in range(_MAX_HALVINGS):
        group = next((each for each in suspects if len(each) > 1), None)
        if group is None:
            break
        suspects.remove(group)
        for half in (group[: len(group) // 2], group[len(group) // 2 :]):
            draft, new_root = settled(text, half, language)
            if _is_broken(language, text, root, draft.text, new_root):
                suspects.append(half)
    return [each for group in suspects for each in group]


def _sites(
    text: str, splices: Sequence[Splice], problems: dict[Splice, str], draft: Draft | None
) -> Iterator[Site]:
    line, counted = 1, 0
    for each in splices:
        line += text.count("\n", counted, each.start)
        counted = each.start
        before = _lines(text, each.start, each.end)
        if each in problems:
            yield Site(each.start, line, before, before, problems[each])
        elif draft and (where := draft.spans.get((each, -1))):
            is_gone = not each.pieces and text[each.start : each.end].endswith("\n")
            yield Site(each.start, line, before, "" if is_gone else _lines(draft.text, *where))


def _lines(text: str, start: int, end: int) -> str:
    return text[line_start(text, start) : line_end(text, max(start, end - 1))].rstrip("\r\n")
