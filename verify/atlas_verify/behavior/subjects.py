"""Finding the functions whose behaviour a change may have altered."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from atlas_miners.roles import is_test
from atlas_store.change import Change, ChangedFile
from atlas_store.repo import Repo
from atlas_verify.behavior.clues import Clues, read_clues
from atlas_verify.behavior.sources import Key, Source, Statement

Line = tuple[str, int]
"""A line of either version, under the path that its file has after the change."""

MAX_CALLERS = 5
"""Of one private helper, the nearest public callers that are compared with it."""

_SCRIPTS = {"setup.py", "conf.py", "noxfile.py", "__main__.py"}


@dataclass(frozen=True, eq=False)
class Subject:
    """A function that both versions have."""

    path: str
    old_path: str
    key: Key
    line: int
    body: frozenset[int]
    recorded_at: tuple[int, ...]
    """The lines of its `def`s."""
    constructor_at: tuple[int, ...]
    """Those of its class's `__init__`."""
    old_marks: frozenset[Line]
    new_marks: frozenset[Line]
    """A call that runs none of the marks says nothing about the change."""
    changed: tuple[range, ...]
    """Its new and altered statements."""
    clues: Clues
    has_changed_callers: bool
    helpers: tuple["Subject", ...] = ()
    """If it is itself unchanged, the changed private functions that it calls."""

    @property
    def name(self) -> str:
        """Its dotted name."""
        module = f"/{self.path}".rpartition("/src/")[2].removesuffix(".py").strip("/")
        return f"{module.removesuffix('/__init__').replace('/', '.')}.{self.key.qualname}"

    @property
    def is_private(self) -> bool:
        """Whether its own name or its class's marks it so."""
        return _is_private(self.key.qualname)

    @property
    def is_internal(self) -> bool:
        """Whether it, or the module that holds it, is private."""
        return _is_private(self.name)


@dataclass(frozen=True)
class Survey:
    """What a change did to the Python files that it kept."""

    subjects: tuple[Subject, ...]
    reshaped: frozenset[str]
    """Classes whose attributes may mean something else now, so old code cannot take new objects."""
    renamed: frozenset[str]
    """Classes that only the base has under that name."""
    unreadable: tuple[str, ...]
    """Files that this Python cannot parse."""


@lru_cache(maxsize=1)
def survey(repo: Repo, change: Change) -> Survey:
    """The changed functions, and the unchanged public callers of the private ones."""
    revisions, unreadable = [], []
    for file in filter(_is_kept_module, change.files):
        assert change.base and file.old_path
        try:
            old = Source(repo.read_at(change.base, file.old_path))
            revisions.append(_Revision(file, old, Source((repo.root / file.path).read_bytes())))
        except (SyntaxError, ValueError, RecursionError):
            unreadable.append(file.path)
    adapted = {name for revision in revisions for name in revision.names_in_edited()}
    subjects = [subject for revision in revisions for subject in revision.subjects(adapted)]
    reshaped = frozenset(name for revision in revisions for name in revision.reshaped())
    renamed = frozenset(name for each in revisions for name in each.old.classes - each.new.classes)
    return Survey(tuple(subjects), reshaped, renamed, tuple(unreadable))


def _is_kept_module(file: ChangedFile) -> bool:
    is_module = file.path.endswith(".py") and PurePosixPath(file.path).name not in _SCRIPTS
    is_kept = bool(file.old_path) and file.mode.startswith("100") and not file.changed_type
    return is_module and is_kept and not is_test(file.path)


def _is_private(dotted: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in dotted.split("."))


def _short(key: Key) -> str:
    """The name by which its callers mention a function."""
    *holders, name = key.qualname.split(".")
    return holders[-1] if holders and name == "__init__" else name


@dataclass(frozen=True)
class _Revision:
    file: ChangedFile
    old: Source
    new: Source

    @cached_property
    def shared(self) -> list[Key]:
        return [key for key in self.new.definitions if key in self.old.definitions]

    @cached_property
    def rebound(self) -> set[str]:
        """Constants and imports with another value. A version number is meant to get one."""
        return {
            name
            for name in self.old.bindings.keys() & self.new.bindings.keys()
            if "version" not in name.lower()
            and [*map(ast.dump, self.old.bindings[name])]
            != [*map(ast.dump, self.new.bindings[name])]
        }

    @cached_property
    def edits(self) -> dict[Key, tuple[list[Statement], list[Statement]]]:
        """The statements of each changed function that went, and those that came."""
        edits = {key: self._edit(key) for key in self.shared}
        return {key: edit for key, edit in edits.items() if any(edit)}

    def _edit(self, key: Key) -> tuple[list[Statement], list[Statement]]:
        old, new = self.old.definitions[key], self.new.definitions[key]
        if old.text == new.text and not any(name in new.text for name in self.rebound):
            return [], []
        before, after = ([each.meaning for each in version.statements] for version in (old, new))
        went, came = [], []
        for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            went += [each for each in old.statements[a:b] if tag != "equal"]
            came += [s for s in new.statements[c:d] if tag != "equal" or s.names & self.rebound]
        return went, came

    def names_in_edited(self) -> Iterator[str]:
        for key in self.edits:
            yield from self.new.definitions[key].names - {_short(key)}

    def subjects(self, adapted: set[str]) -> list[Subject]:
        changed = [self._subject(key, _short(key) in adapted) for key in self.edits]
        helpers: dict[Key, list[Subject]] = {}
        for helper in (subject for subject in changed if subject.is_private):
            for caller in self._public_callers(helper.key):
                helpers.setdefault(caller, []).append(helper)
        return changed + [self._subject(key, False, found) for key, found in helpers.items()]

    def _public_callers(self, helper: Key) -> list[Key]:
        reached = [helper]
        public: list[Key] = []
        for callee in reached:
            for key in self.shared:
                caller, name = self.new.definitions[key], _short(callee)
                is_new = key not in reached and key not in public and key not in self.edits
                if is_new and name in caller.text and name in caller.names:
                    (reached if _is_private(key.qualname) else public).append(key)
        return public[:MAX_CALLERS]

    def _subject(self, key: Key, adapted: bool, helpers: Sequence[Subject] = ()) -> Subject:
        path, new = self.file.path, self.new.definitions[key]
        went, came = self.edits.get(key, ([], []))
        keys = [key, *(helper.key for helper in helpers)]
        clues = read_clues(
            [self.old.definitions[each] for each in keys],
            [self.new.definitions[each] for each in keys],
            [statement.node for statement in (*went, *came)],
            (self.old, self.new),
        )
        old_marks = {(path, line) for each in went for line in each.lines}
        # Another default or decorator bears on every call.
        is_whole = any(each.lines[0] not in new.body for each in came)
        lines = new.body if is_whole else {line for each in came for line in each.lines}
        holder = key.qualname.rpartition(".")[0]
        constructor = self.new.definitions.get(Key(f"{holder}.__init__"))
        return Subject(
            path,
            self.file.old_path or path,
            key,
            new.nodes[0].lineno,
            frozenset(new.body),
            tuple(node.lineno for node in new.nodes),
            tuple(node.lineno for node in constructor.nodes) if constructor else (),
            frozenset(old_marks).union(*(helper.old_marks for helper in helpers)),
            frozenset((path, line) for line in lines).union(*(h.new_marks for h in helpers)),
            tuple(each.lines for each in came if each.lines[0] in new.body),
            clues,
            adapted,
            tuple(helpers),
        )

    def reshaped(self) -> set[str]:
        """Those whose `__init__` sets up otherwise, or whose methods changed around one field."""
        uses: Counter[tuple[str, str]] = Counter()
        found = set()
        for key, (went, came) in self.edits.items():
            holder, _, name = key.qualname.rpartition(".")
            uses.update({(holder, field) for field in _fields([*went, *came]) if field[0] == "_"})
            if name in ("__init__", "__post_init__", "__setstate__", "__getstate__") and went:
                found.add(holder)
        return found | {holder for (holder, _), count in uses.items() if count > 1}


def _fields(statements: Sequence[Statement]) -> Iterator[str]:
    nodes = [each for statement in statements for each in ast.walk(statement.node)]
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=field) if node not in called:
                yield field
