"""What a commit's message says that it is."""

import re

from atlas_miners.scars.landmine import Kind
from atlas_miners.sentinel.window import says_revert

_FLAGS = re.IGNORECASE | re.VERBOSE
_FIX = re.compile(
    r"""\b(fix(e[sd]|ing)?|bug-?fix(es)?|bugs?|regressions?|crash(es|ed|ing)?|segfault|deadlock
        |race\ condition|(memory|resource)\ leak|vulnerability|CVE-\d+|work-?around)\b
      | ^([\w./()-]+:\ )?(correct(ed|ly)?|prevent(ed|s)?|repair(ed)?)\b""",
    _FLAGS,
)
_CLOSES_AN_ISSUE = re.compile(r"\bfix(e[sd])?:? +(issue +)?(#|gh-|https?://)\S*\d", re.IGNORECASE)
_SYMPTOM = re.compile(
    r"""\b(bugs?|crash\w*|fail\w*|wrong\w*|incorrect\w*|broke\w*|regression|panics?|\w*error
        |avoid|don't|do\ not|ensure|handle|restore|stop)\b""",
    _FLAGS,
)
_SQUASHED = re.compile(r"^\* ", re.MULTILINE)
_URGENT = re.compile(r"\bhot[- ]?fix(es)?\b|\b(urgent|emergency) fix", re.IGNORECASE)
_OTHER_WORK = re.compile(
    r"""\W*(feat(ure)?|refactor|perf|chore)(\([^)]*\))?!?:
      | \W*([\w./()-]+:\ )?(add(ed|s)?|implement\w*|introduce\w*|support|allow|deprecate\w*
            |refactor\w*|rename\w*|improve\w*|use|simplify|new|drop|remove\w*|replace|move\w*)\b""",
    _FLAGS,
)
_FIX_BESIDES = re.compile(r"\b(to|and) fix\b|\bregression\b|\bbug\b", re.IGNORECASE)
_CHORE = re.compile(
    r"""^\W*(revert\W+)?(docs?|style|tests?|ci|build|deps|lint|types?|typing|release)
            (\([^)]*\))?!?[:\]]
      | ^(fixup|squash|amend)! | ^\w+\((docs?|deps[\w-]*|tests?|ci|build|types?|lint)\)
      | \b(typos?|spell\w*|misspell\w*|grammar|wording|docs?|docstrings?|documentation|javadocs?
          |jsdoc|godoc|rustdoc|readme|changelog|comments|whitespace|indentation|re-?format\w*
          |lint\w*|\w+lint\w*|flakes?8?|pyflakes|pep-?8|mypy|pyright|ruff|clippy|rubocop|gofmt
          |go\ vet|pyupgrade|isort|staticcheck|errorprone|error\ prone|prettier
          |pre-commit|code\ ?style|nits?
          |typings?|type[- ](hints?|annotations?|check\w*)|coverage|travis|bump\w*
          |merge\ conflicts?|rebase|review|feedback)\b
      | \bfix\w*\ (up\ )?(\S+\ ){0,2}(tests?|ci|build|style|comment|warnings|examples?|types)\b\W*
            (\#\d+\W*)?$
      | \bfix\w*\ (return\ )?types?\ (for|of|on|in|errors?|issues?|definitions?|signatures?)\b
      | ^\W*(revert\W+revert|re-?apply|re-?land|add\ back|revert\W+merge\ (?!pull\ request))
      | \bfix\w*\ (the\ |some\ |code\ )?(formatting|format$|tests?\b|build\b|ci\b|warnings\ and)
      | \b(update|upgrade|pin)\w*\ (\w+\ )?(dependenc\w+|deps)\b""",
    _FLAGS,
)


def is_chore(message: str) -> bool:
    """Whether a commit is about typos, docs, formatting, types, tests, dependencies or git."""
    return _CHORE.search(message.partition("\n")[0]) is not None


def is_urgent(message: str) -> bool:
    """Whether the subject of a commit, or of its merge, speaks of a hotfix."""
    subject = message.partition("\n")[0]
    # What is merged into a hotfix's branch is no hotfix.
    source = subject.partition(" into ")[0] if subject.startswith("Merge ") else subject
    return _URGENT.search(source) is not None


def kind_of(message: str) -> Kind | None:
    """The scar that a commit leaves, by its own word."""
    subject = message.partition("\n")[0]
    if is_chore(subject):
        return None
    # A squash also lists what its branch did and took back before it shipped.
    if says_revert(subject if _SQUASHED.search(message) else message):
        return Kind.REVERT
    if is_urgent(subject):
        return Kind.HOTFIX
    if _OTHER_WORK.match(subject):
        return Kind.FIX if _FIX_BESIDES.search(subject) else None
    # People write "fixes #12" also of a feature that was asked for.
    closes_a_bug = _CLOSES_AN_ISSUE.search(message) and _SYMPTOM.search(message)
    return Kind.FIX if closes_a_bug or _FIX.search(subject) else None
