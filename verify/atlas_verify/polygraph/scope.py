"""Which lines to mutate, and the mutants that they give."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_store.change import working_change
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.patterns import any_covers
from atlas_store.repo import Repo
from atlas_verify.dependencies import refuse_unignored_dependencies
from atlas_verify.polygraph.mutants import Excused, Mutant, find_mutants
from atlas_verify.polygraph.request import Request, Settings

Lines = Mapping[str, Collection[int] | None]
"""The lines of each file. None is all of them."""


@dataclass(frozen=True)
class Skipped:
    """A file that should have been mutated and could not be."""

    path: str
    reason: str


@dataclass(frozen=True)
class Plan:
    """The mutants of a run. The same tree, config and request give the same plan anywhere."""

    mutants: tuple[Mutant, ...]
    """The most telling one of every line first, so that a short budget still samples each line."""
    sources: Mapping[str, bytes]
    excused: tuple[Excused, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    excluded: tuple[str, ...] = ()
    """The files that `polygraph.exclude` left out."""
    tree: str | None = None
    """The id of the working tree, if planning had to work it out."""

    def only(self, mutants: Iterable[Mutant]) -> "Plan":
        """The same plan with fewer mutants."""
        kept = set(mutants)
        return replace(self, mutants=tuple(each for each in self.mutants if each in kept))


def plan_mutants(repo: Repo, config: Config, request: Request) -> Plan:
    """Find the mutants of the named files, or else of the changed lines."""
    settings = Settings.of(config, request)
    tree = None
    if request.paths:
        lines: Lines = dict.fromkeys(_named_files(repo, request.paths))
    else:
        refuse_unignored_dependencies(repo)
        change = request.change or working_change(repo, request.base)
        tree = change.tree
        lines = {
            file.path: file.lines
            for file in change.files
            if file.lines and not file.deleted and _is_source(repo, file.path)
        }
    if request.callers:
        lines = _with_callers(repo, config, lines)
    excluded = [
        path for path in lines if path not in request.paths and any_covers(settings.exclude, path)
    ]
    mutants: list[Mutant] = []
    excused: list[Excused] = []
    sources, skipped = {}, []
    for path in sorted(lines.keys() - excluded):
        source = (repo.root / path).read_bytes()
        found = find_mutants(
            path, source, lines[path], exhaustive=request.exhaustive, per_line=settings.per_line
        )
        mutants += found.mutants
        excused += found.excused
        if found.mutants or found.excused:
            sources[path] = source
        if found.skipped:
            skipped.append(Skipped(path, found.skipped))
    ordered = _line_by_line(mutants)
    return Plan(ordered, sources, tuple(excused), tuple(skipped), tuple(sorted(excluded)), tree)


def _with_callers(repo: Repo, config: Config, lines: Lines) -> Lines:
    """Those lines, and the ones that `atlas impact` lists for them."""
    # No other run needs the index, so none pays for importing it.
    from atlas_miners.impact import impact
    from atlas_miners.index import query

    subjects = {path: numbers or _every_line(repo, path) for path, numbers in lines.items()}
    widened = dict(lines)
    for caller in query(repo, config, lambda index: impact(index, subjects)).callers:
        known = widened.get(caller.path, ())
        if known is not None and _is_source(repo, caller.path):
            widened[caller.path] = {*known, caller.line}
    return widened


def _every_line(repo: Repo, path: str) -> range:
    return range(1, (repo.root / path).read_bytes().count(b"\n") + 2)


def _named_files(repo: Repo, paths: Iterable[str]) -> list[str]:
    known, named = repo.files(), []
    for path in paths:
        if (repo.root / path).is_dir():
            inside = (name for name in known if path == "." or name.startswith(f"{path}/"))
            named += [name for name in inside if _is_source(repo, name)]
        else:
            _check_named_file(repo, path, known)
            named.append(path)
    return named


def _check_named_file(repo: Repo, path: str, known: Collection[str]) -> None:
    if (repo.root / path).is_symlink():
        raise UsageError(f"{path} is a symbolic link.", "Name the file that it leads to.")
    if not (repo.root / path).is_file():
        raise UsageError(f"There is no file or folder {path}.", "Check the spelling of the path.")
    if path not in known:
        raise UsageError(
            f"{path} is ignored by git, or belongs to another repository.",
            "Name a file that `git ls-files` lists or would add.",
        )
    if language_of(path) is None:
        raise UsageError(
            f"{path} is in no language that Polygraph mutates.",
            "Name a Python, JavaScript, TypeScript, Go, Rust, Java or Ruby file.",
        )


def _is_source(repo: Repo, path: str) -> bool:
    file = repo.root / path
    is_plain = os.path.isfile(file) and not os.path.islink(file)
    return language_of(path) is not None and not is_test(path) and is_plain


def _line_by_line(mutants: Iterable[Mutant]) -> tuple[Mutant, ...]:
    seen: Counter[tuple[str, int]] = Counter()

    def rank(mutant: Mutant) -> int:
        seen[mutant.path, mutant.line] += 1
        return seen[mutant.path, mutant.line]

    return tuple(sorted(mutants, key=rank))
