"""Finding out which imports a rule's new code needs, from its examples and from the repository."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from atlas_miners.codemods.codemod import METAVARIABLE, Rule
from atlas_miners.codemods.edits import Revision
from atlas_miners.codemods.imports import imports_of, uses_of
from atlas_miners.codemods.sweep import Sources
from atlas_miners.codemods.trees import parse
from atlas_miners.syntax.languages import language_of

_MAX_FILES = 40
_MIN_SHARE = 0.6
"""A name that fewer of its users import is built in, and the import is someone's shim."""
_GUESSED_IN = ("python", "javascript", "go", "java")
"""Elsewhere another file is no guide: Rust has globs and preludes, and Ruby has one namespace."""


def needed_imports(
    rules: Sequence[Rule], revisions: Sequence[Revision], family: str, sources: Sources
) -> dict[str, str]:
    """For each name that the fix brings in, the statement that imports it, if one is known."""
    needed = {}
    for name in sorted(_free(rules[0].fix) - _free(" ".join(rules[0].patterns))):
        statement = _as_the_examples_do(name, revisions, family)
        if not statement and family in _GUESSED_IN:
            statement = _as_others_do(name, rules, revisions, sources)
        is_module = family == "python" and name in sys.stdlib_module_names
        if not statement and is_module and f"{name}." in rules[0].fix:
            statement = f"import {name}"
        if statement:
            needed[name] = statement
    return needed


def _free(code: str) -> set[str]:
    """The names that stand by themselves, as `Markup` does not in `flask.Markup`."""
    code = re.sub(r"\"[^\"]*\"|'[^']*'", " ", METAVARIABLE.sub(" ", code))
    return set(re.findall(r"(?<![\w.:@$])[^\W\d]\w*", code))


def _as_the_examples_do(name: str, revisions: Sequence[Revision], family: str) -> str | None:
    for revision in revisions[:_MAX_FILES]:
        language = language_of(revision.path)
        assert language is not None
        old, new = (
            imports_of(parse(text, language.name), family, revision.path).get(name)
            for text in (revision.before, revision.after)
        )
        if new and not old:
            return new
    return None


def _as_others_do(
    name: str, rules: Sequence[Rule], revisions: Sequence[Revision], sources: Sources
) -> str | None:
    had_it = {each.path: re.search(rf"\b{name}\b", each.before) for each in revisions}
    files = sources.holding({rule.language for rule in rules}, [name.encode()])
    users = (
        source
        for source in files
        if had_it.get(source.path, True)
        and re.search(rf"(?<![\w.]){name}\b", source.text)
        and uses_of(source.root, name)
    )
    votes = Counter(
        imports_of(source.root, source.language.family, source.path).get(name)
        for source in islice(users, _MAX_FILES)
    )
    total, unimported = votes.total(), votes.pop(None, 0)
    return votes.most_common(1)[0][0] if votes and 1 - unimported / total >= _MIN_SHARE else None
