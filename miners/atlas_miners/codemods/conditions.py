"""What can be said of a match, in ast-grep's terms. A rule is narrowed by requiring some of it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Matcher, Rule
from atlas_miners.codemods.respelling import literally
from atlas_miners.codemods.trees import BLOCKS, is_comment

ALWAYS = 10.0
"""The prior of a condition that is kept whenever the examples share it."""
LIKELY, POSSIBLE, UNLIKELY, RARE = 0.7, 0.1, 0.03, 0.008

_DOT = r"^(\.|\?\.|&\.|::)$"
IS_MEMBER: Matcher = {"follows": {"regex": _DOT}}
_NUMBER, _STRING = r"-?[0-9][\w.]*", r"""[a-zA-Z]{0,2}["'`][\s\S]*["'`]"""
_KEYWORD = "(?i:true|false|none|nil|null|undefined)"
_LITERALS = (
    ("a literal", f"^({_NUMBER}|{_STRING}|{_KEYWORD})$", UNLIKELY),
    ("a number", f"^{_NUMBER}$", POSSIBLE),
    ("a string", f"^{_STRING}$", RARE),
    ("true, false or null", f"^{_KEYWORD}$", POSSIBLE),
)
_CALLEE_FIELDS = ("function", "constructor", "macro", "method", "name", "type")
_FIELDS = (*_CALLEE_FIELDS, "left", "right", "key", "value", "condition", "return_type")
_DEFINITION = re.compile("(class|function|method)_(definition|declaration|item)$|^(class|method)$")
_CLAUSES = re.compile("(enhanced_)?(for|if|while|with|except|range|raise|decorator)(_|$)")
_MAX_TEXT = 60
_MAX_ARGUMENTS = 5


@dataclass(frozen=True)
class Condition:
    """Something that holds of some matches."""

    words: str
    """As in `the receiver is sock`."""
    matcher: Matcher
    prior: float
    """The odds that an edit depends on such a thing, before any example is seen."""
    hole: str | None = None
    """The metavariable that it is about, if it is not about the match."""

    def holds(self, rule: Rule, match: SgNode) -> bool:
        node = match.get_match(self.hole) if self.hole else match
        matchers: list[Any] = [self.matcher]
        if "'pattern'" in repr(self.matcher) and not self.hole:
            matchers.insert(0, {"any": [rule.config["rule"]]})  # That binds the metavariables.
        return node is not None and node.matches(all=matchers)

    def negated(self) -> "Condition":
        opposite = self.matcher["not"] if set(self.matcher) == {"not"} else {"not": self.matcher}
        words, changed = re.subn(r" (is|has) not ", r" \1 ", self.words, count=1)
        words = words if changed else re.sub(r" (is|has) ", r" \1 not ", words, count=1)
        return replace(self, words=words, matcher=opposite, prior=RARE)


def narrowed(rule: Rule, condition: Condition) -> Rule:
    """The rule, for only those matches of which the condition holds."""
    config = dict(rule.config)
    if condition.hole:
        constraints = config["constraints"] = dict(config.get("constraints", {}))
        constraints[condition.hole] = _both(constraints.get(condition.hole, {}), condition.matcher)
    else:
        config["rule"] = _both(config["rule"], condition.matcher)
    return replace(rule, config=config)


def exactly(text: str) -> Matcher:
    """The matcher of a node with just this text."""
    return {"regex": f"^{literally(text)}$"}


def is_distinctive(name: str) -> bool:
    """Whether a name is unlikely to mean two things in one repository, as `send` may."""
    return re.search(r"_[^\W_]|[a-z][A-Z]|\w{12}", name.replace("__", "")) is not None


def conditions_of(rule: Rule, match: SgNode) -> list[Condition]:
    """What holds of a match and of its holes, the most telling first."""
    found = [*_of_place(match), *_of_call(match), *_of_caller(match)]
    for name, is_run in rule.holes.items():
        if not is_run and (node := match.get_match(name)) and node != match:
            is_dropped = not re.search(
                rf"\${name}\b", rule.fix + repr(rule.config.get("transform"))
            )
            found += [replace(each, hole=name) for each in _of_hole(name, node, is_dropped)]
            found += _of_definitions(name, node) if is_dropped else ()
    return sorted(found, key=lambda each: -each.prior)


def place_of(match: SgNode) -> Condition:
    """The one condition that says best where a match stands."""
    return next(_of_caller(match), None) or next(_of_place(match))


def _both(matcher: Matcher, other: Matcher) -> Matcher:
    if matcher.keys().isdisjoint(other):
        return {**matcher, **other}
    return {**matcher, "all": [*matcher.get("all", ()), other]}


def _a_kind(node: SgNode) -> str:
    return ("an " if node.kind()[0] in "aeiou" else "a ") + node.kind().replace("_", " ")


def _beside(node: SgNode, step: Callable[[SgNode], SgNode | None]) -> SgNode | None:
    """What is joined to a node by a dot, on one side."""
    dot = step(node)
    return step(dot) if dot and re.match(_DOT, dot.text()) else None


def _receiver_prior(receiver: str, member: str) -> float:
    if receiver[:1].isupper():
        return ALWAYS
    return POSSIBLE if is_distinctive(member) else LIKELY


def _of_place(node: SgNode) -> Iterator[Condition]:
    parent = node.parent() or node
    field = next((name for name in _FIELDS if parent.field(name) == node), None)
    inside = {"kind": parent.kind(), **({"field": field} if field else {})}
    where = f"the {field} of" if field else "part of"
    # What is done to the type after `new`, such as Java's `<>`, is not for other types.
    is_created = field == "type" and _is_callee(node) and not node.is_leaf()
    prior = ALWAYS if is_created else POSSIBLE if _CLAUSES.match(parent.kind()) else RARE
    yield Condition(f"it is {where} {_a_kind(parent)}", {"inside": inside}, prior)
    if receiver := _beside(node, SgNode.prev):
        yield Condition("it is a member", IS_MEMBER, ALWAYS)
        if last := re.search(r"\w+(\(\))?$", receiver.text()):
            before = {"regex": _DOT, "follows": {"regex": rf"\b{literally(last[0])}$"}}
            prior = _receiver_prior(last[0], node.text())
            yield Condition(f"the receiver is `{last[0]}`", {"follows": before}, prior)
        elif re.match(_LITERALS[0][1], receiver.text()):
            before = {"regex": _DOT, "follows": {"regex": _LITERALS[0][1]}}
            yield Condition("the receiver is a literal", {"follows": before}, POSSIBLE)
    elif node.is_leaf():
        yield Condition("it is not a member", {"not": IS_MEMBER}, ALWAYS)
    if member := _beside(node, SgNode.next):
        after = {"precedes": {"regex": _DOT, "precedes": exactly(member.text())}}
        yield Condition(f"it is followed by `{member.text()}`", after, UNLIKELY)


def _is_callee(node: SgNode) -> bool:
    parent = node.parent()
    if parent is None or not (parent.field("arguments") or parent.kind() == "macro_invocation"):
        return False
    return any(parent.field(name) == node for name in _CALLEE_FIELDS)


def _of_call(node: SgNode) -> Iterator[Condition]:
    """Of the arguments, where the node is a call or names what is called."""
    chain = [node, *node.ancestors()[:2]]
    is_member = _beside(node, SgNode.prev) is not None
    if node.field("arguments"):
        depth = 0
    elif _is_callee(node) or (is_member and _is_callee(chain[1])):
        depth = 1 if _is_callee(node) else 2
    else:
        return
    if not (listed := chain[depth].field("arguments")):
        return

    def of_arguments(words: str, matcher: Matcher, prior: float) -> Condition:
        wrapped: Matcher = {"has": {"field": "arguments", **matcher}}
        for _ in range(depth):
            wrapped = {"inside": wrapped}
        return Condition(words, wrapped, prior)

    arguments = [each for each in listed.named_children() if not is_comment(each.kind())]
    count = {"not": {"has": {"nthChild": len(arguments) + 1}}}
    some = {"has": {"nthChild": len(arguments)}} if arguments else {}
    yield of_arguments(f"the number of arguments is {len(arguments)}", count | some, RARE)
    for number, argument in enumerate(arguments[:_MAX_ARGUMENTS], 1):
        for each in _of_value(f"argument {number}", argument):
            prior = each.prior if each.prior >= POSSIBLE else each.prior / 2
            yield of_arguments(each.words, {"has": {"nthChild": number, **each.matcher}}, prior)


def _of_caller(node: SgNode) -> Iterator[Condition]:
    """Of the call that the node is an argument of."""
    listed, call = [*node.ancestors()[:2], None, None][:2]
    if not listed or not call or call.field("arguments") != listed:
        return
    for name in _CALLEE_FIELDS:
        if (callee := call.field(name)) and (last := re.search(r"\w+$", callee.text())):
            named = {"field": name, "regex": rf"\b{last[0]}$"}
            inside = {"kind": listed.kind(), "inside": {"has": named}}
            is_literal = re.match(_LITERALS[0][1], node.text())
            prior = UNLIKELY if is_literal else RARE
            yield Condition(f"it is passed to `{last[0]}`", {"inside": inside}, prior)
            return


def _of_value(what: str, node: SgNode) -> Iterator[Condition]:
    text = node.text()
    if len(text) <= _MAX_TEXT and "\n" not in text:
        prior = LIKELY if re.fullmatch(_KEYWORD, text) else UNLIKELY
        yield Condition(f"{what} is `{text}`", exactly(text), prior)
    literals = [each for each in _LITERALS if re.match(each[1], text)]
    yield from (
        Condition(f"{what} is {w}", {"regex": regex}, prior) for w, regex, prior in literals
    )
    if not literals:
        yield Condition(f"{what} is {_a_kind(node)}", {"kind": node.kind()}, RARE)
    if not literals and (last := re.search(r"(^|\.|::)(\w+)$", text)):
        ending = {"regex": rf"(^|\.|::){last[2]}$"}
        yield Condition(f"{what} is some `{last[2]}`", ending, POSSIBLE if last[1] else RARE)
    if node.is_leaf() and (first := re.match("[A-Za-z][a-z]+(_|(?=[A-Z]))", text)):
        yield Condition(f"{what} is named `{first[0]}...`", {"regex": f"^{first[0]}"}, POSSIBLE)
    for field in _CALLEE_FIELDS if node.field("arguments") else ():
        if (callee := node.field(field)) and (last := re.search(r"\w+$", callee.text())):
            call = {"has": {"field": field, "regex": rf"\b{last[0]}$"}}
            yield Condition(f"{what} is a call of `{last[0]}`", call, 2 * POSSIBLE)


def _of_hole(name: str, node: SgNode, is_dropped: bool) -> Iterator[Condition]:
    """A callee stays what it was, and so does a name that selects. A value may be any."""
    what, text, parent = f"${name}", node.text(), node.parent() or node
    member = _beside(node, SgNode.next)
    is_label = node.is_leaf() and any(parent.field(each) == node for each in ("name", "key"))
    for each in _of_value(what, node):
        is_whole = each.matcher == exactly(text)
        if is_whole and member:
            each = replace(each, prior=_receiver_prior(text, member.text()))
        elif _is_callee(node) and parent.field("type") != node and "regex" in each.matcher:
            # The bare name goes first, so that it is written into the pattern.
            each = replace(
                each, prior=(LIKELY if "." in text else 2 * ALWAYS) if is_whole else ALWAYS
            )
        elif is_whole and (is_label or _beside(node, SgNode.prev)):
            each = replace(each, prior=ALWAYS)
        elif is_whole and "parameter" in parent.kind():
            each = replace(each, prior=LIKELY)
        yield each
    if is_dropped and re.search(r"(^|\.)_*[A-Z]\w*$", text):
        yield Condition(f"{what} is the name of a type", {"regex": r"(^|\.)_*[A-Z]\w*$"}, POSSIBLE)


def _of_definitions(name: str, node: SgNode) -> Iterator[Condition]:
    """Code that an edit drops is often said by the definition around it, as a base class is."""
    for owner in node.ancestors():
        if not _DEFINITION.search(owner.kind()):
            continue
        for part in owner.named_children():
            same: Matcher = {"pattern": f"${name}"}
            if part.kind() in BLOCKS:
                continue
            if part.text() != node.text():
                if node.text() not in [each.text() for each in part.named_children()]:
                    continue
                same = {"kind": part.kind(), "has": same}
            inside = {"kind": owner.kind(), "stopBy": "end", "has": same}
            words = f"${name} is named by the {owner.kind().replace('_', ' ')} around it"
            yield Condition(words, {"inside": inside}, LIKELY)
