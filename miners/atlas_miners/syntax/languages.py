"""The languages that Atlas parses. Importing this table loads no grammar."""

import importlib
import os
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter


@dataclass(frozen=True)
class Language:
    """One grammar, and the files that it reads."""

    name: str
    family: str
    """The language of the project that such a file belongs to."""
    suffixes: tuple[str, ...]
    grammar_module: str
    grammar_function: str = "language"


LANGUAGES = (
    Language("python", "python", (".py", ".pyi"), "tree_sitter_python"),
    Language("javascript", "javascript", (".js", ".jsx", ".mjs", ".cjs"), "tree_sitter_javascript"),
    Language(
        "typescript",
        "javascript",
        (".ts", ".mts", ".cts"),
        "tree_sitter_typescript",
        "language_typescript",
    ),
    Language("tsx", "javascript", (".tsx",), "tree_sitter_typescript", "language_tsx"),
    Language("go", "go", (".go",), "tree_sitter_go"),
    Language("rust", "rust", (".rs",), "tree_sitter_rust"),
    Language("java", "java", (".java",), "tree_sitter_java"),
    Language("ruby", "ruby", (".rb",), "tree_sitter_ruby"),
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
