"""Local variables, as far as syntax tells: the names that a function binds, in ast-grep's terms."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Matcher
from atlas_miners.codemods.conditions import ALWAYS, Condition, exactly
from atlas_miners.codemods.trees import span
from atlas_miners.syntax.languages import LANGUAGES

_FAMILIES = {language.name: language.family for language in LANGUAGES}
_FUNCTIONS = {
    "python": "function_definition lambda",
    "javascript": "function_declaration function_expression arrow_function method_definition",
    "go": "function_declaration method_declaration func_literal",
    "java": "method_declaration constructor_declaration lambda_expression",
    "rust": "function_item closure_expression",
    "ruby": "method singleton_method",
}
_BINDERS = {
    "python": "parameters lambda_parameters typed_parameter pattern_list as_pattern_target "
    "default_parameter.name typed_default_parameter.name assignment.left for_statement.left",
    "javascript": "formal_parameters variable_declarator.name arrow_function.parameter",
    "go": "parameter_declaration var_spec.name",
    "java": "formal_parameter variable_declarator.name enhanced_for_statement.name",
    "rust": "parameter closure_parameters let_declaration.pattern for_expression.pattern",
    "ruby": "method_parameters block_parameters optional_parameter.name assignment.left",
}
"""The parents of a name that is being bound, as `KIND` or `KIND.FIELD`."""
_WRAPPED: dict[str, Matcher] = {
    "javascript": {"nthChild": 1, "inside": {"inside": {"kind": "formal_parameters"}}},
    "go": {"inside": {"inside": {"kind": "short_var_declaration", "field": "left"}}},
}
"""Where another node stands between the two, as around a parameter with a type."""


def scope_conditions(
    language: str, new: str, shown: Sequence[SgNode], others: Sequence[SgNode]
) -> Iterator[Condition]:
    """For the edits of one name: what keeps them from other variables that share it."""
    old = shown[0].text()
    owners = [_owner(match, language) for match in shown]
    if not any(owners):
        if any(_owner(match, language) for match in others) and not any(map(_is_label, shown)):
            local = {"inside": {**_binding_function(old, language), "stopBy": "end"}}
            yield Condition("it is not a local variable", {"not": local}, ALWAYS)
    elif all(owners) and new.isidentifier() and len({each.text() for each in owners if each}) == 1:
        chain = [owners[0], *owners[0].ancestors()] if owners[0] else []
        if named := next((each for each in chain if each.field("name")), None):
            name = named.field("name")
            assert name is not None
            has = {"field": "name", **exactly(name.text())}
            inside = {"kind": named.kind(), "has": has, "stopBy": "end"}
            yield Condition(f"it is in `{name.text()}`", {"inside": inside}, ALWAYS)


def merging(
    matches: Sequence[SgNode], new: str, language: str, begun: Collection[int]
) -> list[SgNode]:
    """The matches of a variable that would take the name of another in its function.

    A function with one of the lines `begun` has both names because it is half renamed.
    """
    owners = {match: _owner(match, language) for match in matches if match.kind() == "identifier"}
    crowded = {
        (span(owner), match.text())
        for match, owner in owners.items()
        if owner
        and not any(owner.range().start.line < at <= owner.range().end.line + 1 for at in begun)
        and _holds(_binding(match.text(), language), match)
        and _holds(_binding_function(new, language), owner)
    }
    return [m for m, owner in owners.items() if owner and (span(owner), m.text()) in crowded]


def _owner(name: SgNode, language: str) -> SgNode | None:
    """The function of which a name is a local variable."""
    if name.kind() != "identifier" or ((dot := name.prev()) and dot.text() == "."):
        return None
    kinds = _FUNCTIONS[_FAMILIES[language]].split()
    functions = (each for each in name.ancestors() if each.kind() in kinds)
    binds = _binding_function(name.text(), language)
    return next((each for each in functions if _holds(binds, each)), None)


def _is_label(name: SgNode) -> bool:
    """A keyword argument is renamed together with its parameter."""
    parent = name.parent()
    return parent is not None and parent.kind() == "keyword_argument" and not name.prev()


def _holds(matcher: Matcher, node: SgNode) -> bool:
    matchers: list[Any] = [matcher]
    return node.matches(all=matchers)


def _binding_function(name: str, language: str) -> Matcher:
    family = _FAMILIES[language]
    function = {"any": [{"kind": kind} for kind in _FUNCTIONS[family].split()]}
    binds = {**function, "has": {**_binding(name, language), "stopBy": function}}
    if family != "python":
        return binds
    declared = {"kind": "global_statement", "has": exactly(name), "stopBy": function}
    return {**binds, "not": {"has": declared}}


def _binding(name: str, language: str) -> Matcher:
    family = _FAMILIES[language]
    places: list[Matcher] = [
        {"inside": dict(zip(("kind", "field"), each.split("."), strict=False))}
        for each in _BINDERS[family].split()
    ]
    wrapped = [_WRAPPED[family]] if family in _WRAPPED else []
    return {"kind": "identifier", **exactly(name), "any": places + wrapped}
