"""Running a codemod over the files of a worktree, in memory."""

import os
import re
import signal
import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ast_grep_py import SgNode

from atlas_miners.codemods.codemod import Codemod, Rule
from atlas_miners.codemods.imports import imports_of, uses_of, with_import, without_go_import
from atlas_miners.codemods.rewriting import Site, rewrite
from atlas_miners.codemods.trees import parse
from atlas_miners.index.content import LeftOutError, read_bytes
from atlas_miners.index.workers import cores
from atlas_miners.syntax.languages import Language, language_of
from atlas_store import git
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import PROJECT_FOLDER, Repo

_WORTH_FORKING = 1_000_000
_FILES_PER_TASK = 4


@dataclass(frozen=True)
class Source:
    """A file as it is now, with its own line ends and byte order mark."""

    path: str
    language: Language
    text: str
    parsed: SgNode | None = None
    """Its tree, if the caller has it already."""

    @cached_property
    def root(self) -> SgNode:
        return self.parsed or parse(self.text, self.language.name)


@dataclass(frozen=True)
class Sources:
    """The files that the index would read, or those of them under some paths."""

    repo: Repo
    config: Config
    under: Sequence[str] = ()
    progress: Progress = silent
    unread: dict[str, str] = field(default_factory=dict)
    """The files that were left out and may hold a match, each with the reason."""

    @cached_property
    def paths(self) -> dict[str, Language]:
        listed = set(self.repo.files())
        if patterns := [f"--exclude={each}" for each in self.config["index"]["exclude"]]:
            excluded = ("ls-files", "-z", "--cached", "--others", "--ignored", *patterns)
            listed.difference_update(git.fields(self.repo.git(*excluded)))
        return {
            path: language
            for path in sorted(listed)
            if (language := language_of(path)) and self._is_wanted(path)
        }

    def holding(self, languages: Collection[str], *needles: Collection[bytes]) -> Iterator[Source]:
        """The files in some languages that have all the words of any one set."""
        paths = [path for path, language in self.paths.items() if language.name in languages]
        limit = int(self.config["index"]["max_file_bytes"])
        for done, path in enumerate(paths):
            self.progress("Searching files", done, len(paths))
            try:
                content = read_bytes(str(self.repo.root), path, limit)
                if any(all(word in content for word in words) for words in needles):
                    yield Source(path, self.paths[path], content.decode())
            except UnicodeDecodeError:
                self.unread[path] = "not UTF-8"
            except LeftOutError as error:
                if not os.path.islink(self.repo.root / path):
                    self.unread[path] = str(error)
            except (FileNotFoundError, NotADirectoryError):
                continue

    def candidates(self, rules: Sequence[Rule]) -> Iterator[Source]:
        """The files that some rules may match."""
        return self.holding({rule.language for rule in rules}, *(rule.needles for rule in rules))

    def _is_wanted(self, path: str) -> bool:
        folders = tuple("" if each == "." else f"{each}/" for each in self.under or ["."])
        is_inside = f"{path}/".startswith(folders)
        return is_inside and not path.startswith(f"{PROJECT_FOLDER}/")


@dataclass(frozen=True)
class FilePlan:
    """What a codemod would make of one file."""

    path: str
    before: str
    after: str
    sites: tuple[Site, ...]
    imports: tuple[str, ...] = ()
    """The lines that it adds, with `+`, and takes away, with `-`, besides the sites."""
    is_settled: bool = True
    """Whether a second run would change nothing more."""


def plan_file(codemod: Codemod, source: Source, declined: Collection[int] = ()) -> FilePlan | None:
    """The codemod on one file, but for the sites that start at `declined`. None without a match."""
    rules = codemod.rules_for(source.language.name)
    places = (example.place.rpartition(":") for example in codemod.examples)
    begun = [int(line) for path, _, line in places if path == source.path and line.isdecimal()]
    try:
        result = rewrite(rules, source.text, lambda s: s.start not in declined, source.root, begun)
    except RecursionError:
        first = source.text.partition("\n")[0][:80]
        left = Site(0, 1, first, first, "its matches nest too deeply")
        return FilePlan(source.path, source.text, source.text, (left,))
    if not result.sites:
        return None
    if result.text == source.text:
        return FilePlan(source.path, source.text, source.text, result.sites)
    is_settled = bool(declined) or rewrite(rules, result.text, root=result.root).text == result.text
    new = Source(source.path, source.language, result.text, result.root)
    after = _with_imports(codemod, source, new)
    return FilePlan(
        source.path, source.text, after, result.sites, _moves(new.text, after), is_settled
    )


def plan(codemod: Codemod, sources: Sources) -> list[FilePlan]:
    """The codemod on every file where it matches."""
    files, plans = list(sources.candidates(codemod.rules)), []
    for done, each in enumerate(_planned(codemod, files)):
        sources.progress("Rewriting files", done, len(files))
        plans.append(each)
    return [each for each in plans if each]


def _planned(codemod: Codemod, files: Sequence[Source]) -> Iterator[FilePlan | None]:
    """On every core, if there is much to do. A process with threads cannot fork safely."""
    one = partial(plan_file, codemod)
    if sum(len(each.text) for each in files) < _WORTH_FORKING or threading.active_count() > 1:
        yield from (one(replace(each)) for each in files)  # A copy lets go of its tree.
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(cores(), get_context("fork"), deaf)
    try:
        yield from pool.map(one, files, chunksize=_FILES_PER_TASK)
    finally:
        pool.shutdown(cancel_futures=True)


def _with_imports(codemod: Codemod, old: Source, new: Source) -> str:
    family, path = old.language.family, old.path

    def then(text: str) -> Source:
        return new if text == new.text else Source(path, old.language, text)

    for name, statement in codemod.imports.items():
        new = then(with_import(new.text, new.root, family, path, name, statement))
    if family == "go":
        for name in imports_of(old.root, family, path):
            is_in_rule = re.search(rf"\b{name}\b", repr([rule.config for rule in codemod.rules]))
            if is_in_rule and uses_of(old.root, name):
                new = then(without_go_import(new.text, new.root, name))
    return new.text


def _moves(old: str, new: str) -> tuple[str, ...]:
    if old == new:
        return ()
    before, after = set(old.splitlines()), set(new.splitlines())
    gone, come = sorted(before - after), sorted(after - before)
    return (
        *(f"- {line.strip()}" for line in gone),
        *(f"+ {line.strip()}" for line in come if line),
    )
