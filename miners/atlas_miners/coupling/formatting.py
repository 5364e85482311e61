"""Telling the commits that only tidied a file, and so say little about what it belongs with."""

import re
from collections.abc import Sequence

from atlas_miners.history import History, Touch
from atlas_miners.lines import bare
from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_store.repo import Repo

COMPARED_COMMITS = 20
"""For so many of a file's latest commits, its contents before and after are compared."""

_TIDYING = re.compile(
    r"""^(style|fmt|format|lint)(\([^)]*\))?!?(:|$)
      | \b(re-?format\w*|gofu?mp?t|rustfmt|cargo\ fmt|clang-format|isort|pyupgrade|pep-?8)\b
      | \b(run|ran|apply|applied|with)\ (the\ )?(black|prettier|ruff|rubocop|spotless|formatt\w+)\b
      | \b(fix|fixed|fixes|code)\ (formatting|style|indentation|whitespace|typos?|spelling|lints?)$
      | \b(trailing\ whitespace|(copyright|licen[cs]e)\ (year|header)s?|pre-commit\.ci)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_COMMIT = "SELECT hash, message FROM commits WHERE id = ?"


def formatting_commits(history: History, touches: Sequence[Touch]) -> set[int]:
    """The ids of those commits that say so, that the project lists, or that changed only layout."""
    ignored = ignored_revisions(history.repo)
    found, versions = set(), {}
    for place, touch in enumerate(touches):
        [(commit, message)] = history.db.rows(_COMMIT, (touch.commit_id,))
        if commit in ignored or _TIDYING.search(message.partition("\n")[0].rstrip(". ")):
            found.add(touch.commit_id)
        elif place < COMPARED_COMMITS and history.view.has_contents:
            versions[touch.commit_id] = (f"{commit}^:{touch.path}", f"{commit}:{touch.path}")
    blobs = read_blobs(history.repo, (name for pair in versions.values() for name in pair))
    return found | {
        commit_id
        for commit_id, (before, after) in versions.items()
        if _same_but_for_layout(blobs[before], blobs[after])
    }


def ignored_revisions(repo: Repo) -> set[str]:
    """The commits that the project lists as mere tidying."""
    listed = read_file(repo.root / _IGNORED_REVISIONS) or b""
    return set(re.findall(r"(?m)^\s*(\w+)", listed.decode("utf-8-sig", "replace").lower()))


def _same_but_for_layout(before: bytes | None, after: bytes | None) -> bool:
    if not before or not after:
        return False
    return bare(before) == bare(after)
