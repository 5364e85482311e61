"""Writing a template as an ast-grep rule that matches its edits."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ast_grep_py import SgNode

from atlas_miners.codemods.clusters import Cluster
from atlas_miners.codemods.codemod import Matcher, RejectedError, Rule, as_code
from atlas_miners.codemods.conditions import exactly
from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.templates import Hole, Template, spelled
from atlas_miners.codemods.trees import errors_in, node_at, parse, span

_HERE = "%"
_CONTEXTS = {
    "python": ("%", "_(%)", "{%}", "_: %", "def _(%): _", "%\ndef _(): _", "try: _\n%", "%: _"),
    "javascript": (
        *("%", "_ = %", "_ = {%}", "class _ {%}", "let _: %", "let %", "let _%"),
        *("function _(%) {}", "try {} %", "<_ % />", "interface _ {%}"),
    ),
    "go": (
        *("func _() { % }", "%", "var _ = %", "var _ %", "type _ struct { % }"),
        *(
            "func _(%) {}",
            "var _ = _{%}",
            "func _() { for % {} }",
            "func _() { if %; _ {} }",
            "var (%\n)",
        ),
    ),
    "java": (
        *("%", "class _ { Object _ = %; }", "class _ { void _() { %; } }", "class _ { %; }"),
        *(
            "class _ { % _; }",
            "class _ { void _(%) {} }",
            "% class _ {}",
            "class _ { % void _(); }",
        ),
        "class _ { void _() { try {} % } }",
    ),
    "ruby": ("%", "{%}", "_(%)", "_ %", "def _(%) end", "begin\n%\nend"),
    "rust": (
        *("%", "fn _a() { %; }", "type _A = %;", "struct _A { % }", "fn _a(%) {}"),
        *("fn _a() { _A { % } }", "fn _a() { match _a { % } }", "%\nfn _a() {}"),
    ),
}
"""Code in which a fragment that is no whole program can be parsed."""
_TWINS = (
    {"subscript", "generic_type"},
    {"selector_expression", "qualified_type"},
    {"member_expression", "nested_type_identifier"},
    {"scoped_identifier", "scoped_type_identifier"},
    {"field_access", "scoped_type_identifier"},
)
"""The same text is one kind of node as a value, and another as a type."""
_LIST_TWINS = ({"type_arguments", "type_parameter"},)
_NOT_VALUES = {
    "python": ("keyword_argument", "list_splat", "dictionary_splat"),
    "ruby": ("pair", "splat_argument", "hash_splat_argument", "block_argument"),
    "go": ("variadic_argument",),
    **dict.fromkeys(("javascript", "typescript", "tsx"), ("spread_element",)),
}
_INTERPOLATION = r"[#$]\{"
_REST = "$$$REST"


def rule_of(cluster: Cluster, filled: Mapping[str, str], kinds: Sequence[str] = ()) -> Rule:
    """The widest rule of a cluster. `filled` has text for some holes, `kinds` those of a name."""
    edits, template = cluster.edits, cluster.template
    language = edits[0].language.name
    pattern, fix = spelled(template.pattern, filled), spelled(template.fix, filled)
    if clash := re.search(
        r"\$[A-Z_][\w$]*", " ".join(x for x in template.fix if isinstance(x, str))
    ):
        raise RejectedError(f"ast-grep would take `{clash[0]}` in a fix for a metavariable")
    config: dict[str, Any] = {}
    for hole in template.holes:
        # What the edit removes must be there, or the rule would match its own result.
        if hole.is_run and not hole.is_carried and all(node.tokens for node in hole.nodes):
            pattern = re.sub(
                rf"(?<=[(\[<])\${{3}}{hole.name}\b", rf"$FIRST_{hole.name}, \g<0>", pattern
            )
    if len(template.pattern) == 1:
        own = [edit.before.kind for edit in edits]
        token = {"pattern": pattern} if template.holes and not filled else exactly(pattern)
        config["rule"] = {**_any([{"kind": kind} for kind in kinds or own]), **token}
    else:
        if _takes_more_arguments(cluster):
            pattern, fix = (f"{side[:-1].rstrip()}, {_REST})" for side in (pattern, fix))
        config["rule"] = _any(_forms(pattern, template, edits))
        if empty := _changes_meaning_if_empty(pattern, fix):
            config["rule"] |= {"not": {"regex": empty}}
    if all(edit.is_statement for edit in edits) and _needs_to_be_a_statement(edits[0]):
        parent = edits[0].before.raw.parent() if edits[0].before.raw else None
        if parent and parent.kind() == "expression_statement":
            config["rule"] |= {"inside": {"kind": parent.kind()}}
    if not fix and "inside" not in config["rule"]:
        config["rule"] |= {"inside": _where_removed(edits)}
    config |= _hole_settings(template, filled, language)
    return Rule(language, config, fix, all(edit.drops_semicolon for edit in edits))


def match_of(edit: Edit, matches: Sequence[SgNode]) -> SgNode | None:
    """The one among the matches in an edit's file that is the edit's old code."""
    start, end = edit.before.start, edit.before.end
    return next((node for node in matches if span(node) in ((start, end), (start, end + 1))), None)


def _any(matchers: Sequence[Matcher]) -> dict[str, Any]:
    unique = list({repr(each): each for each in matchers}.values())
    return dict(unique[0]) if len(unique) == 1 else {"any": unique}


def _forms(pattern: str, template: Template, edits: Sequence[Edit]) -> list[Matcher]:
    """The pattern for each kind of node that the edits are, and without a run that may be empty."""
    kinds = {edit.before.kind for edit in edits}
    kinds = kinds.union(*(twins for twins in _TWINS if twins & kinds))
    # To ast-grep, `f(a, $$$B)` needs its comma.
    bare = re.sub(r",\s*\$\$\$[A-Z]\w*(?=\s*[)\]}>])", "", pattern)
    texts = dict.fromkeys([pattern, pattern if _needs_its_run(pattern, template) else bare])
    forms = [
        form for text in texts for kind in sorted(kinds) if (form := _form(text, kind, edits[0]))
    ]
    if forms:
        return forms
    if "$" in pattern:
        raise RejectedError(f"ast-grep has no way to write the pattern `{pattern}`")
    spaced = r"\s*".join(exactly(token)["regex"][1:-1] for token in edits[0].before.tokens)
    return [{"kind": edits[0].before.kind, "regex": f"^{spaced}$"}]


def _needs_its_run(pattern: str, template: Template) -> bool:
    """Whether a run stands for one argument among others that the edit tells apart."""
    carried = "|".join(hole.name for hole in template.holes if not hole.is_constant)
    return any(
        re.search(rf"(?<!\$)\$({carried}),\s*\${{3}}{hole.name}\b", pattern)
        for hole in template.holes
        if hole.is_carried and {len(node.children) for node in hole.nodes} == {1}
    )


def _form(pattern: str, kind: str, edit: Edit) -> Matcher | None:
    for context in _CONTEXTS[edit.language.family]:
        start = context.index(_HERE)
        text = context.replace(_HERE, pattern)
        root = parse(as_code(text), edit.language.name)
        ends = (start + len(pattern) + more for more in (0, 1))
        node = next(filter(None, (node_at(root, start, end) for end in ends)), None)
        if not node or node.kind() != kind or errors_in(root) or root.find(kind=kind) != node:
            continue
        if context == _HERE and root.text().strip() == node.text():
            return {"pattern": pattern}
        return {"pattern": {"context": text, "selector": kind}}
    return None


def _where_removed(edits: Sequence[Edit]) -> Matcher:
    """What goes as an argument says nothing of the same code as an operand or a receiver."""
    parents = (edit.before.raw.parent() for edit in edits if edit.before.raw)
    kinds = {parent.kind() for parent in parents if parent}
    kinds = kinds.union(*(twins for twins in _LIST_TWINS if twins & kinds))
    return _any([{"kind": kind} for kind in sorted(kinds)])


def _needs_to_be_a_statement(edit: Edit) -> bool:
    return not edit.after.raw or edit.after.kind.endswith(("_statement", "_declaration"))


def _takes_more_arguments(cluster: Cluster) -> bool:
    """A call that stays one call, and ends as it did, keeps further arguments such as a message."""
    pattern, fix = cluster.template.pattern, cluster.template.fix
    for edit in cluster.edits:
        sides = (edit.before.raw, edit.after.raw)
        if edit.before.kind != edit.after.kind or not all(
            s and s.field("arguments") for s in sides
        ):
            return False
    last = fix[-3] if len(fix) > 3 and fix[-1] == pattern[-1] == ")" else None
    is_one_call = fix.count("(") <= pattern.count("(") and fix.count("(") == 1
    has_run = any(hole.is_run for hole in cluster.template.holes)
    return isinstance(last, Hole) and is_one_call and not has_run and _is_argument(last)


def _is_argument(hole: Hole) -> bool:
    raw = (hole.source or hole).nodes[0].raw
    return raw is not None and any("argument" in each.kind() for each in raw.ancestors()[:2])


def _changes_meaning_if_empty(pattern: str, fix: str) -> str | None:
    """`set([a])` is `{a}`, and yet `set([])` is not `{}`."""
    old, new = (re.search(r"([(\[{])\s*(\$\$\$[A-Z])\s*[)\]}]", side) for side in (pattern, fix))
    if old and new and old[2] == new[2] and (old[1], new[1]) == ("[", "{"):
        return r"^[^\[]*\[\s*\]"
    return None


def _hole_settings(template: Template, filled: Mapping[str, str], language: str) -> dict[str, Any]:
    constraints = {
        hole.name: dict(matcher)
        for hole in template.holes
        if hole.name not in filled and (matcher := _any_value(hole, language))
    }
    transform = {}
    for hole in template.respelled:
        assert hole.source and hole.respelling
        kinds = _any([{"kind": node.kind} for node in hole.source.nodes])
        constraints[hole.source.name] = {**kinds, "regex": hole.respelling.old}
        if re.search("['\"`]", hole.respelling.new):
            constraints[hole.source.name] |= {"not": {"regex": _INTERPOLATION}}
        swap = {
            "source": str(hole.source),
            "replace": hole.respelling.old,
            "by": hole.respelling.new,
        }
        transform[hole.name] = {"replace": swap}
    settings = {"constraints": constraints, "transform": transform}
    return {key: value for key, value in settings.items() if value}


def _any_value(hole: Hole, language: str) -> Matcher | None:
    """An argument that moves must be a value, and no `*rest` or `key=value`."""
    raw, kinds = hole.nodes[0].raw, _NOT_VALUES.get(language, ())
    parent = raw.parent() if raw else None
    if not kinds or not hole.is_carried or not parent or "argument" not in parent.kind():
        return None
    is_plain = all(node.kind not in kinds for node in hole.nodes)
    return {"not": _any([{"kind": kind} for kind in kinds])} if is_plain else None
