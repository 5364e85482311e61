"""`grep` and `glob`, over the files that git does not ignore."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import islice

from atlas_store import git
from atlas_store.errors import AtlasError, GitError, UsageError
from atlas_store.repo import Repo
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.tools.calls import shortened
from atlasd.edits.places import is_passable, readable_path

MAX_MATCHES = 100
MAX_PATHS = 200
_MAX_LINE_CHARACTERS = 240
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MAX_CHOICES = 64
_PATTERN = {"type": "string", "minLength": 1, "maxLength": 1000}


def finding_tools(repo: Repo) -> list[Tool]:
    """The two tools."""
    text, flag = {"type": "string"}, {"type": "boolean"}
    return [
        Tool(
            "grep",
            "Find lines by a regular expression, under `path`, in the files that fit `glob`.",
            parameters("pattern", pattern=_PATTERN, path=text, glob=_PATTERN, ignore_case=flag),
            partial(_grep, repo),
        ),
        Tool(
            "glob",
            "List the files that fit a pattern, such as `*.py` or `src/**/*.{ts,tsx}`.",
            parameters("pattern", pattern=_PATTERN),
            partial(_glob, repo),
        ),
    ]


def fits(pattern: str, path: str) -> bool:
    """As in .gitignore, `*` stops at a `/`, and a pattern with no `/` fits a name at any depth."""
    return any(_fits(parts, tuple(path.split("/"))) for parts in _forms(pattern))


def _glob(repo: Repo, call: Call) -> Outcome:
    pattern = call.arguments["pattern"].removeprefix(f"{repo.root}/")
    found = [p for p in repo.files() if fits(pattern, p) and os.path.lexists(repo.root / p)]
    more = [f"[{len(found) - MAX_PATHS:,} more. Narrow the pattern.]"] if found[MAX_PATHS:] else []
    shown = [os.fsencode(path).decode(errors="replace") for path in found[:MAX_PATHS]]
    return Outcome("\n".join([*shown, *more]) or "No file fits. Ignored files are not listed.")


def _grep(repo: Repo, call: Call) -> Outcome:
    try:
        try:
            rows = list(islice(_matches(repo, call, "--perl-regexp"), MAX_MATCHES + 1))
        except GitError as error:
            if "USE_LIBPCRE" not in error.cause:
                raise
            rows = list(islice(_matches(repo, call, "--extended-regexp"), MAX_MATCHES + 1))
    except GitError as error:
        raise UsageError(error.cause, "Mend the regular expression.") from None
    if rows[MAX_MATCHES:]:
        rows[MAX_MATCHES:] = ["[There are more. Narrow the pattern, `path` or `glob`.]"]
    return Outcome("\n".join(rows) or "No line matches. Ignored files are not searched.")


def _matches(repo: Repo, call: Call, dialect: str) -> Iterator[str]:
    asked = call.arguments
    if not is_passable(asked["pattern"]):
        raise UsageError("The pattern is not text.", "Give a regular expression.")
    options = ["-nIz", "--untracked", "--no-color", "--no-column", "--no-recurse-submodules"]
    options += ["--ignore-case"] if asked.get("ignore_case") else []
    sought = ("-e", asked["pattern"], "--", readable_path(repo, asked.get("path", ".")))

    @cache
    def is_wanted(path: str) -> bool:
        # Git reads a tracked file also through a folder that has since become a link.
        with suppress(AtlasError):
            return fits(asked.get("glob", "*"), path) and readable_path(repo, path) == path
        return False

    for row in git.stream(
        repo.root, "grep", dialect, *options, *sought, separator=b"\n", ok=(0, 1)
    ):
        if call.cancel.is_set():
            return
        if len(parts := row.split(b"\0", 2)) == 3 and is_wanted(os.fsdecode(parts[0])):
            path, number, line = (part.decode(errors="replace") for part in parts)
            yield f"{path}:{number}:{shortened(line.rstrip(), _MAX_LINE_CHARACTERS)}"


@cache
def _forms(pattern: str) -> list[tuple[str, ...]]:
    """The pattern's choices written out, each in its parts."""
    if choice := _CHOICE.search(pattern):
        head, tail = pattern[: choice.start()], pattern[choice.end() :]
        forms = (form for word in choice[1].split(",") for form in _forms(head + word + tail))
        return list(islice(forms, _MAX_CHOICES))
    whole = f"{pattern}**" if pattern.endswith("/") else pattern
    parts = tuple(part for part in whole.split("/") if part not in ("", "."))
    return [parts if "/" in pattern else ("**", *parts)]


def _fits(parts: tuple[str, ...], names: tuple[str, ...]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if names[at:] and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached
