"""Systematic commits, worked out from history with none of the code that learns codemods.

A line's edit is the words and signs that it lost and gained. A commit is systematic if ten lines of
code in one language, five of them different, have the same edit and no other. Of the commits with
the same edit, the first is taken. Lines in comments, in strings of several lines and among imports
are no sites.

Usage: python -m evals.codemod_cases REPOSITORY... > CASES.json
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from tree_sitter import Parser, Tree

from atlas_miners.syntax.languages import LANGUAGES, grammar, language_of
from atlas_store import git

MIN_SITES, MIN_DIFFERENT, MAX_LINES = 10, 5, 4_000
IMPORT = re.compile(
    r"\s*($|import\b|from \S+ import\b|(pub )?use |require\b"
    r'|(\w+ )?"[\w./-]+"$|.*= require\(|\} from )'
)
_TOKEN = re.compile(r"\w+|[^\s\w,;]")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@.*\n((?:-.*\n)*)((?:\+.*\n)*)")
_LAYOUT = set("()'\"\\")

Site = tuple[str, int, str, str]
"""A path, a line of the parent, and that line before and after."""


def edit_of(old: str, new: str) -> str | None:
    """What a line lost and gained, unless that is only layout."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    gone, come = sorted(Counter(before) - Counter(after)), sorted(Counter(after) - Counter(before))
    if [each for each in before if each not in _LAYOUT] == [x for x in after if x not in _LAYOUT]:
        return None
    return f"{' '.join(gone)} => {' '.join(come)}" if gone or come else f"reorder {before[0]}"


def cases_in(repo: Path) -> Iterator[dict[str, Any]]:
    """The systematic commits of a repository, oldest first."""
    globs = [f":(glob)**/*{suffix}" for language in LANGUAGES for suffix in language.suffixes]
    options = ("--reverse", "--no-merges", "--no-renames", "--diff-filter=M", "-p", "-U0")
    log = ("--no-literal-pathspecs", "log", *options, "--format=%x00%H", *git.PLAIN_DIFF)
    seen = set()
    for record in filter(None, git.stream(repo, *log, "--", *globs)):
        commit, _, patch = record.decode(errors="replace").partition("\n")
        if patch.count("\n") > MAX_LINES:
            continue
        for (family, edit), sites in sorted(_edits(patch).items(), key=lambda x: -len(x[1]))[:1]:
            if edit in seen or not _is_systematic(sites):
                continue
            if _is_systematic(sites := [s for s in sites if _is_code(repo, commit, s)]):
                seen.add(edit)
                case = {"repo": str(repo), "commit": commit, "language": family, "edit": edit}
                yield case | {"sites": sites}


def _edits(patch: str) -> dict[tuple[str, str], list[Site]]:
    found: dict[tuple[str, str], list[Site]] = defaultdict(list)
    for path, body in re.findall(r"(?ms)^\+\+\+ b/([^\n\t]+)(.*?)(?=^diff --git |\Z)", patch):
        language = language_of(path)
        for start, _, gone, come in _HUNK.findall(body) if language and "\r" not in body else ():
            olds, news = gone.split("\n")[:-1], come.split("\n")[:-1]
            for at, (old, new) in enumerate(zip(olds, news, strict=False), int(start)):
                is_pair = len(olds) == len(news) and not IMPORT.match(old[1:])
                if is_pair and (edit := edit_of(old[1:], new[1:])):
                    found[language.family, edit].append((path, at, old[1:], new[1:]))
    return found


def _is_systematic(sites: list[Site]) -> bool:
    return len(sites) >= MIN_SITES and len({old.strip() for _, _, old, _ in sites}) >= MIN_DIFFERENT


def _is_code(repo: Path, commit: str, site: Site) -> bool:
    path, line, old, new = site
    column = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    point = (line - 1, len(old[: min(column, len(old.rstrip()) - 1)].encode()))
    node = _tree(repo, commit, path).root_node.descendant_for_point_range(point, point)
    is_text = (
        re.search("string|heredoc|ERROR", node.type) and node.start_point[0] < node.end_point[0]
    )
    return not is_text and "comment" not in node.type + (node.parent.type if node.parent else "")


@lru_cache(1)
def _tree(repo: Path, commit: str, path: str) -> Tree:
    return Parser(grammar(language_of(path))).parse(git.run(repo, "show", f"{commit}^:{path}"))


if __name__ == "__main__":
    json.dump(
        [case for name in sys.argv[1:] for case in cases_in(Path(name).resolve())], sys.stdout
    )
