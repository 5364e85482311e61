"""Where a definition stands: in the product or beside it, public or private."""

import re
from functools import lru_cache

from atlas_miners.syntax.facts import Kind
from atlas_miners.syntax.languages import language_of

_ASIDE = re.compile(
    r"(^|/)(examples?|samples?|demos?|docs?|bench(es|marks?)?|scripts|vendor(ed)?|third_party"
    r"|migrations|fixtures|test_helpers)/|Benchmarks?\.java$"
)
_NOT_UNDERSCORED = r"(?!_(?!_\w+__\n))"
_PUBLIC = {
    "go": r"[A-Z]",
    "rust": r".*\n(pub |macro_rules|[A-Z])",  # an enum's variant begins with its name
    "java": r".*\n[^(]*\b(public|protected)\b",
    "javascript": r".*\n(export|(module\.)?exports)\b",
}
"""By family of languages: how a public name, followed by a line with its signature, begins."""


def is_aside(path: str, qualified: str = "") -> bool:
    """Whether code is an example, a tool, vendored, or in a Rust file's module of tests."""
    return bool(_ASIDE.search(path)) or (path.endswith(".rs") and qualified.startswith("tests."))


def is_public(family: str, name: str, signature: str, owner_kind: str | None) -> bool:
    """Whether other projects could use a definition, as far as its own head tells."""
    if signature.startswith("private ") or name.startswith("#"):
        return False
    # These members are as public as their owner, with no keyword of their own.
    implied = (owner_kind == Kind.INTERFACE and family != "go") or (
        owner_kind is not None and family == "javascript"
    )
    pattern = _NOT_UNDERSCORED if implied else _PUBLIC.get(family, _NOT_UNDERSCORED)
    return re.match(pattern, f"{name}\n{signature}") is not None


@lru_cache(1)
def family_of(path: str) -> str:
    """The family of a file's language, or nothing for other text."""
    return language.family if (language := language_of(path)) else ""
