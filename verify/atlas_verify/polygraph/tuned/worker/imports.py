"""Serving the mutated files to the import system, and keeping imports inside the scratch copy."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

from .source import Source

_INSTALLED = ("/site-packages", "/dist-packages")


def is_project_file(filename: str, root: str) -> bool:
    """Whether a file is the project's own, and not that of an environment in its folder."""
    inside = filename == root or filename.startswith(root + os.sep)
    return inside and not any(part in filename[len(root) :] for part in _INSTALLED)


def project_modules(root: str) -> dict[str, dict[str, Any]]:
    """The namespace of each of the project's own modules that is imported, by its name."""
    return {
        name: vars(module)
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and is_project_file(str(vars(module).get("__file__")), root)
    }


class Loader:
    """Gives each mutated file's code from memory, so that no `.pyc` can ever stand in for it."""

    def __init__(self, root: str, sources: dict[str, Source], before: Callable[[], None]) -> None:
        self.sources = sources
        self.loaded: set[str] = set()
        self.replaced: dict[str, CodeType | bytes] = {}
        """What stands in for the probed code. Bytes are compiled under the project's filters."""
        self.served: set[int] = set()
        self.saving = False
        """Whether the file that is being written is only bytecode."""
        self.path_of = {os.path.realpath(s.filename): path for path, s in sources.items()}
        self._root = root
        self._before = before
        self._names = {os.path.basename(name) for name in self.path_of}

    def install(self) -> None:
        """Take over every loader of source files, whichever finder made it."""
        usual_code, usual_save = SourceFileLoader.get_code, SourceFileLoader.set_data

        def get_code(loader: Any, name: str) -> CodeType | None:
            path = self.target(loader.path)
            rewrites = type(loader).source_to_code is not SourceFileLoader.source_to_code
            return usual_code(loader, name) if path is None or rewrites else self._code(path)

        def set_data(loader: Any, filename: str, data: bytes, **options: Any) -> None:
            # Bytecode is kept for the project's other files, which each cold trial imports.
            ours = is_project_file(os.path.realpath(filename), self._root)
            if ours and self.target(loader.path) is None:
                self.saving = True
                usual_save(loader, filename, data, **options)
                self.saving = False

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
        SourceFileLoader.set_data = set_data  # type: ignore[method-assign, assignment]
        sys.dont_write_bytecode = False

    def target(self, filename: object) -> str | None:
        """The path in the repository of a mutated file, or None for any other."""
        if not isinstance(filename, str) or filename.rpartition(os.sep)[2] not in self._names:
            return None
        return self.path_of.get(os.path.realpath(filename))

    def _code(self, path: str) -> CodeType:
        self._before()
        source = self.sources[path]
        code = self.replaced.get(path, source.code)
        if isinstance(code, bytes):
            code = compile(code, source.filename, "exec", dont_inherit=True)
        self.loaded.add(path)
        self.served.add(id(code))
        return code

    def imported_elsewhere(self) -> list[tuple[str, str]]:
        """Mutated files in whose place an installed copy was imported."""
        found = []
        for path in self.sources.keys() - self.loaded:
            source = self.sources[path]
            name = _module_name(source.filename)
            # In a namespace package, nothing on the disk says where a module's name begins.
            for imported in [each for each in [*sys.modules] if f".{each}".endswith(f".{name}")]:
                other = getattr(sys.modules[imported], "__file__", None)
                if not other or is_project_file(other, self._root):
                    continue
                # One word of a name, or its end, can be the same by chance.
                if (imported == name and "." in name) or _resembles(source, other):
                    found.append((path, other))
        return found


def _resembles(source: Source, filename: str) -> bool:
    """Whether a file may be another version of a mutated one: half of its lines are there too."""
    try:
        with open(filename, "rb") as file:
            theirs = set(file.read().splitlines()) - {b""}
    except OSError:
        return False
    return 2 * len(theirs.intersection(source.content.splitlines())) >= max(len(theirs), 1)


def _module_name(filename: str) -> str:
    folder, name = os.path.split(filename.removesuffix(".py").removesuffix("/__init__"))
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    return name


class Redirector:
    """Leads imports from the worktree to its copy, where the copy is not mounted in its place.

    An editable install names the worktree, through `sys.path` or through a finder of its own.
    """

    def __init__(self, original: str, root: str) -> None:
        self._original = original
        self._root = root

    def install(self) -> None:
        """Redirect this process, and through `PYTHONPATH` its children."""
        moved = [new for old in sys.path if (new := self._moved(old)) != old]
        sys.path[:] = map(self._moved, sys.path)
        given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, dict.fromkeys(moved + given)))
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            with contextlib.suppress(AttributeError):
                if spec := finder.find_spec(name, path, target):
                    return self._redirected(spec)
        return None

    def _redirected(self, spec: ModuleSpec) -> ModuleSpec | None:
        if spec.origin and spec.has_location and (moved := self._moved(spec.origin)) != spec.origin:
            return spec_from_file_location(spec.name, moved)
        return spec

    def _moved(self, path: str) -> str:
        real = os.path.realpath(path)
        if is_project_file(real, self._original):
            moved = self._root + real[len(self._original) :]
            if os.path.exists(moved):
                return moved
        return path
