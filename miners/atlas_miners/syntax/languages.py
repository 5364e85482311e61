"""The languages that Atlas parses. Importing this table loads no grammar."""

import importlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from atlas_miners.syntax.facts import CALL, INHERITED

if TYPE_CHECKING:
    import tree_sitter


class Step(NamedTuple):
    """How one type of node extends a chain such as `a.b().c`."""

    inner: str | int
    """The field that holds the chain so far, or the place of the named child that does."""
    name: str = ""
    """The field that holds the name which this node adds."""
    calls: bool = False


@dataclass(frozen=True)
class Language:
    """One grammar, and the files that it reads."""

    name: str
    family: str
    """The language of the project that such a file belongs to."""
    suffixes: tuple[str, ...]
    grammar_module: str
    grammar_function: str = "language"
    queries: tuple[str, ...] = ()
    """Its files in `queries/`, if it is not just the one that bears its name."""
    steps: Mapping[str, Step] = field(default_factory=dict, compare=False)
    receivers: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False)
    """Words such as `self`, each with the steps that lead to it from the enclosing class."""
    implicit_receiver: bool = False
    """Whether a bare name inside a class can mean one of its members."""
    wrappers: tuple[bytes, ...] = ()
    """Generic types that offer the members of their one argument."""
    shadows: bool = False
    """Whether each binding of a name makes a new variable, which is in sight from there on."""
    preamble: tuple[bytes, ...] = (b"//", b"/*", b"*", b"@", b"#[")
    """How the lines begin that belong to the definition below them."""


_INSTANCE, _CLASS, _BASES = (CALL,), (), (INHERITED,)
_JAVASCRIPT = Language(
    "javascript",
    "javascript",
    (".js", ".jsx", ".mjs", ".cjs"),
    "tree_sitter_javascript",
    queries=("ecmascript", "javascript", "jsx"),
    steps={
        "member_expression": Step("object", "property"),
        "call_expression": Step("function", calls=True),
        "new_expression": Step("constructor", calls=True),
        "assignment_expression": Step("right"),
        "await_expression": Step(0),
        "parenthesized_expression": Step(0),
        "non_null_expression": Step(0),
        "satisfies_expression": Step(0),
        "as_expression": Step(0),
        "type_annotation": Step(0),
        "generic_type": Step("name"),
        "nested_type_identifier": Step("module", "name"),
        "nested_identifier": Step("object", "property"),
    },
    receivers={"this": _CLASS, "super": _BASES},
    wrappers=(b"Promise",),
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="typescript",
    suffixes=(".ts", ".mts", ".cts"),
    grammar_module="tree_sitter_typescript",
    grammar_function="language_typescript",
    queries=("ecmascript", "typescript"),
)
LANGUAGES = (
    Language(
        "python",
        "python",
        (".py", ".pyi"),
        "tree_sitter_python",
        steps={
            "attribute": Step("object", "attribute"),
            "call": Step("function", calls=True),
            "assignment": Step("right"),
            "await": Step(0),
            "parenthesized_expression": Step(0),
            "list_splat": Step(0),
            "type": Step(0),
            "generic_type": Step(0),
        },
        receivers={"self": _INSTANCE, "cls": _CLASS, "Self": _CLASS, "super": _BASES},
        wrappers=(b"Optional",),
        preamble=(b"#", b"@"),
    ),
    _JAVASCRIPT,
    _TYPESCRIPT,
    replace(
        _TYPESCRIPT,
        name="tsx",
        suffixes=(".tsx",),
        grammar_function="language_tsx",
        queries=("ecmascript", "typescript", "jsx"),
    ),
    Language(
        "go",
        "go",
        (".go",),
        "tree_sitter_go",
        steps={
            "selector_expression": Step("operand", "field"),
            "qualified_type": Step("package", "name"),
            "call_expression": Step("function", calls=True),
            "composite_literal": Step("type", calls=True),
            "type_assertion_expression": Step("type", calls=True),
            "type_conversion_expression": Step("type", calls=True),
            "type_instantiation_expression": Step("type"),
            "unary_expression": Step("operand"),
            "parenthesized_expression": Step(0),
            "pointer_type": Step(0),
            "generic_type": Step("type"),
            "parameter_list": Step(0),
            "parameter_declaration": Step("type"),
        },
        shadows=True,
        preamble=(b"//",),
    ),
    Language(
        "rust",
        "rust",
        (".rs",),
        "tree_sitter_rust",
        steps={
            "field_expression": Step("value", "field"),
            "scoped_identifier": Step("path", "name"),
            "scoped_type_identifier": Step("path", "name"),
            "call_expression": Step("function", calls=True),
            "struct_expression": Step("name", calls=True),
            "generic_function": Step("function"),
            "generic_type": Step("type"),
            "generic_type_with_turbofish": Step("type"),
            "reference_type": Step("type"),
            "reference_expression": Step("value"),
            "abstract_type": Step("trait"),
            "dynamic_type": Step("trait"),
            "await_expression": Step(0),
            "parenthesized_expression": Step(0),
        },
        receivers={"self": _INSTANCE, "Self": _CLASS},
        wrappers=(b"Arc", b"Box", b"Rc"),
        shadows=True,
        preamble=(b"//", b"#["),
    ),
    Language(
        "java",
        "java",
        (".java",),
        "tree_sitter_java",
        steps={
            "field_access": Step("object", "field"),
            "method_invocation": Step("object", "name", calls=True),
            "object_creation_expression": Step("type", calls=True),
            "cast_expression": Step("type", calls=True),
            "parenthesized_expression": Step(0),
            "generic_type": Step(0),
        },
        receivers={"this": _INSTANCE, "super": _BASES},
        implicit_receiver=True,
    ),
    Language(
        "ruby",
        "ruby",
        (".rb",),
        "tree_sitter_ruby",
        steps={
            "call": Step("receiver", "method", calls=True),
            "scope_resolution": Step("scope", "name"),
        },
        receivers={"self": _CLASS},
        implicit_receiver=True,
        preamble=(b"#",),
    ),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    """The language of a file, by its suffix."""
    return _BY_SUFFIX.get(os.path.splitext(path)[1])


@cache
def grammar(language: Language) -> "tree_sitter.Language":
    """The language's tree-sitter grammar."""
    import tree_sitter

    module = importlib.import_module(language.grammar_module)
    return tree_sitter.Language(getattr(module, language.grammar_function)())
