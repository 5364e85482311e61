"""Which module a Python file is, and whether that module is public."""

import re
from collections import defaultdict
from functools import cached_property
from posixpath import commonpath, dirname, join, splitext

from atlas_verify.api_surface.audience import is_sideline
from atlas_verify.api_surface.sides import Side, folders_above

SUFFIXES = (".py", ".pyi")

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "lib", "python")
_SCRIPTS = re.compile(
    r"(^|/)(bin/.*|setup|noxfile|manage|fabfile|tasks|conf|versioneer|\w*_build)\.py$"
)
# Inside a package, `testing`, `tools` and `docs` are names like any other.
_NO_API = re.compile(
    r"""(^|\.)(tests|test_\w*|\w+_tests?|conftest|__main__|examples?|benchmarks)(\.|$)
      | \.migrations\.\d""",
    re.VERBOSE,
)
_PRIVATE = re.compile(r"(^|\.)(_\w*|internal|vendor(ed)?)(\.|$)")


class Layout:
    """The Python modules of one side."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._roots: dict[str, str] = {}
        self._src_layouts: dict[str, bool] = {}

    def root(self, path: str) -> str:
        """The folder from which a file is imported."""
        folder = dirname(path)
        if folder not in self._roots:
            self._roots[folder] = self._find_root(path)
        return self._roots[folder]

    def name(self, path: str) -> str:
        """A file's dotted name."""
        inner = splitext(path)[0].removeprefix(join(self.root(path), ""))
        return inner.removesuffix("/__init__").replace("-stubs", "").replace("/", ".")

    def is_shipped(self, path: str) -> bool:
        """Whether a file is library code, be it public or private."""
        root, name = self.root(path), self.name(path)
        top = join(root, name.partition(".")[0], "")
        if _NO_API.search(name) or not all(f"_{part}".isidentifier() for part in name.split(".")):
            return False
        if self._has_src_layout(root):
            return False
        if self._is_package(top.rstrip("/")) or root.endswith(_SOURCE_FOLDERS):
            return not is_sideline(top)
        return not is_sideline(path) and not _SCRIPTS.search(path)

    def is_public(self, path: str) -> bool:
        """Whether users are meant to import a file."""
        usual = self.is_shipped(path) and not _PRIVATE.search(self.name(path))
        return self._side.audience.admits(path, by_convention=usual)

    def at(self, stem: str) -> str | None:
        """The file of the module at a path without a suffix. A stub counts if it stands alone."""
        options = (base + end for end in SUFFIXES for base in (join(stem, "__init__"), stem))
        return next((path for path in options if path in self._side.blobs), None)

    def find(self, name: str, near: str) -> str | None:
        """The file of a module. Of several with one name, it is the closest to another file."""
        for folder in folders_above(near):
            if not self._is_package(folder) and (path := self.at(join(folder, *name.split(".")))):
                return path
        options = self._by_name.get(name, ())
        return max(options, key=lambda path: len(commonpath([path, near])), default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        modules = defaultdict(list)
        for path in self._side.under("", SUFFIXES):
            if self.at(stem_of(path)) == path:
                modules[self.name(path)].append(path)
        return modules

    def _find_root(self, path: str) -> str:
        manifest = self._side.nearest(path, *_MANIFESTS)
        project = dirname(manifest) if manifest else ""
        above = list(folders_above(path))
        packages = [folder for folder in above if folder and self._is_package(folder)]
        outside = above[above.index(packages[-1]) + 1 :] if packages else above
        # A folder with no `__init__.py` between the root and a package is a namespace package.
        for folder in outside:
            if folder in (join(project, name) for name in _SOURCE_FOLDERS):
                return folder
        return outside[0] if packages else project

    def _has_src_layout(self, folder: str) -> bool:
        """Whether a folder is a project that ships its `src/`, and so nothing beside that."""
        if folder not in self._src_layouts:
            is_project = any(join(folder, name) in self._side.blobs for name in _MANIFESTS)
            inner = self._side.under(join(folder, "src"), ("/__init__.py",)) if is_project else []
            self._src_layouts[folder] = bool(inner) and not self._is_package(join(folder, "src"))
        return self._src_layouts[folder]

    def _is_package(self, folder: str) -> bool:
        return any(join(folder, f"__init__{end}") in self._side.blobs for end in SUFFIXES)


def stem_of(path: str) -> str:
    """The path of a module without its suffix, or the folder of a package."""
    return splitext(path)[0].removesuffix("__init__").rstrip("/")
