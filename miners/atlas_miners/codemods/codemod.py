"""A codemod: ast-grep rules, the examples that they must replay, and the imports they need."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from ast_grep_py import Config, SgNode

from atlas_miners.codemods.trees import parse, span

METAVARIABLE = re.compile(r"\$(?:\$\$)?([A-Z_][A-Z0-9_]*)\b|\$\$\$")
_NAME = re.compile(r"[^\W\d]\w*")
Matcher = Mapping[str, Any]
"""An ast-grep rule object, such as `{"kind": "call"}`."""


class RejectedError(Exception):
    """There can be no such codemod. The argument is the reason."""


@dataclass(frozen=True)
class Rule:
    """One ast-grep rule."""

    language: str
    config: Mapping[str, Any]
    """Its `rule`, and any `constraints`, `transform` and `utils`."""
    fix: str
    drops_semicolon: bool = False

    def find(self, root: SgNode) -> list[SgNode]:
        """Every match, nested ones too, in the order of the text."""
        return root.find_all(cast(Config, self.config))

    def problem(self) -> str | None:
        """Why ast-grep refuses the rule, if it does."""
        try:
            self.find(parse("", self.language))
        except Exception as error:  # ast-grep raises nothing more particular.
            return " ".join(str(error).partition("Stack backtrace")[0].split()).rstrip(".")
        return None

    @cached_property
    def patterns(self) -> list[str]:
        """The code of the patterns that the matched node itself is held against."""
        return [self._code(pattern) for pattern in _patterns(self.config["rule"])]

    @cached_property
    def holes(self) -> dict[str, bool]:
        """The names of its metavariables, each with whether it takes any number of nodes."""
        found = METAVARIABLE.finditer(" ".join([*self.patterns, self.fix]))
        return {each[1]: each[0].startswith("$$$") for each in found if each[1]}

    @cached_property
    def new_words(self) -> set[str]:
        """The names in the fix that are not in the pattern."""
        old, new = (METAVARIABLE.sub(" ", side) for side in (" ".join(self.patterns), self.fix))
        new = re.sub(r"\"[^\"]*\"|'[^']*'", " ", new)
        return set(_NAME.findall(new)) - set(_NAME.findall(old))

    @cached_property
    def needles(self) -> set[bytes]:
        """Words without which a file has no match, so that it need not be parsed."""
        return {word.encode() for word in self._needles(self.config["rule"])}

    def _needles(self, matcher: Matcher) -> set[str]:
        words = set(re.findall(r"^\^(\w+)\$$", matcher.get("regex", "")))
        pattern = matcher.get("pattern", "")
        if isinstance(pattern, str) or "strictness" not in pattern:
            words.update(re.findall(r"\w+", METAVARIABLE.sub(" ", self._code(pattern))))
        if options := [self._needles(each) for each in matcher.get("any", ())]:
            words.update(set.intersection(*options))
        return words.union(*map(self._needles, matcher.get("all", ())))

    def _code(self, pattern: str | Matcher) -> str:
        if isinstance(pattern, str):
            return pattern
        context: str = pattern["context"]
        if "selector" not in pattern:
            return context
        node = parse(as_code(context), self.language).find(kind=pattern["selector"])
        return context[slice(*span(node))] if node else ""


def as_code(pattern: str) -> str:
    """A pattern with a name of the same length for each metavariable, so that it can be parsed."""
    return METAVARIABLE.sub(lambda found: found[0].replace("$", "_"), pattern)


def _patterns(matcher: Matcher) -> Iterator[str | Matcher]:
    if "pattern" in matcher:
        yield matcher["pattern"]
    for each in (*matcher.get("any", ()), *matcher.get("all", ())):
        yield from _patterns(each)


@dataclass(frozen=True)
class Example:
    """Code before and after the edit. A counter-example has no `after`: it must stay as it is."""

    language: str
    before: str
    after: str | None = None
    place: str = ""
    """The `PATH:LINE` that it was taken from."""


@dataclass(frozen=True)
class Codemod:
    """What one file in `.atlas/codemods/` says."""

    name: str
    message: str
    rules: tuple[Rule, ...]
    examples: tuple[Example, ...]
    counter_examples: tuple[Example, ...] = ()
    imports: Mapping[str, str] = field(default_factory=dict)
    """For each name that the new code needs, the statement that brings it in."""

    def rules_for(self, language: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.language == language]
