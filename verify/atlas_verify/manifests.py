"""What manifests such as `pyproject.toml` and `package.json` say about a project."""

import itertools
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

_MANIFESTS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "manage.py"),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts"),
    "ruby": ("Gemfile",),
    "javascript": ("package.json",),
}
_LANGUAGE_OF = {name: language for language, names in _MANIFESTS.items() for name in names}
# Manifests under these folders describe test data or other people's code.
_NOT_PROJECTS = {
    "__fixtures__",
    "fixtures",
    "node_modules",
    "test",
    "testdata",
    "testing",
    "tests",
    "third_party",
    "vendor",
}
_MAX_MANIFEST_BYTES = 1_000_000


def find_folders(paths: Iterable[str]) -> list[tuple[str, str]]:
    """The folder and language of each project, outermost first.

    Python files that no manifest accounts for make the root a Python project.
    """
    found = set()
    python_files = []
    for path in paths:
        *folders, name = path.split("/")
        if name in _LANGUAGE_OF and _NOT_PROJECTS.isdisjoint(folders):
            found.add(("/".join(folders) or ".", _LANGUAGE_OF[name]))
        if name.endswith(".py"):
            python_files.append(path)
    # Inside a package, `setup.py` and `manage.py` are ordinary modules.
    packages = {str(PurePosixPath(p).parent) for p in python_files if p.endswith("/__init__.py")}
    found -= {(folder, "python") for folder in packages}
    if python_files and not any(language == "python" for _, language in found):
        found.add((".", "python"))
    order = list(_MANIFESTS)
    return sorted(found, key=lambda item: (item[0] != ".", item[0], order.index(item[1])))


def find_commands(folder: Path, language: str) -> dict[str, str]:
    """The usual commands of a project, for the tools that its files show it to use."""
    return _COMMANDS[language](folder)


def _text(folder: Path, *names: str) -> str:
    paths = [folder / name for name in names]
    readable = [p for p in paths if p.is_file() and p.stat().st_size <= _MAX_MANIFEST_BYTES]
    return "\n".join(path.read_text("utf-8-sig", errors="replace") for path in readable)


def _python(folder: Path) -> dict[str, str]:
    settings = _text(folder, "pyproject.toml", "setup.cfg", "tox.ini")

    def uses(tool: str, *files: str) -> bool:
        section = re.search(rf"^\[(tool[.:])?{tool}\b", settings, re.MULTILINE)
        return bool(section) or any((folder / name).exists() for name in files)

    commands = {"test": "python -m pytest"}
    if (folder / "manage.py").exists() and not uses("pytest", "pytest.ini", "conftest.py"):
        commands["test"] = "python manage.py test"
    if uses("ruff", "ruff.toml", ".ruff.toml"):
        commands["lint"] = "python -m ruff check --no-fix ."
    elif uses("flake8", ".flake8"):
        # flake8 does not read .gitignore, and the option would replace the project's own.
        is_free = not re.search("extend[-_]exclude", settings + _text(folder, ".flake8"))
        # It reads pyproject.toml only through the plugin Flake8-pyproject.
        module = "flake8p" if "[tool.flake8]" in settings else "flake8"
        commands["lint"] = f"python -m {module}{' --extend-exclude=.venv,venv' * is_free}"
    if uses("mypy", "mypy.ini", ".mypy.ini"):
        commands["type"] = _mypy(folder, f"{_text(folder, 'mypy.ini', '.mypy.ini')}\n{settings}")
    elif uses("pyright", "pyrightconfig.json"):
        commands["type"] = "python -m pyright"
    return commands


def _mypy(folder: Path, settings: str) -> str:
    """Where its settings name no files, it is given the source: tests are often left untyped."""
    sections = re.findall(r"^\[(?:tool\.)?mypy\]\s*$(.*?)(?=^\[|\Z)", settings, re.M | re.S)
    if re.search(r"^(files|packages|modules) *=", "".join(sections), re.MULTILINE):
        return "python -m mypy"
    packages = {file.parent.name for file in folder.glob("*/__init__.py")} - _NOT_PROJECTS
    targets = ["src"] if (folder / "src").is_dir() else sorted(filter(str.isidentifier, packages))
    return f"python -m mypy {' '.join(targets) or '.'}"


def _javascript(folder: Path) -> dict[str, str]:
    try:
        scripts = set(json.loads(_text(folder, "package.json"))["scripts"])
    except (ValueError, KeyError, TypeError):
        return {}
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
    # A workspace has one lock file, at its top.
    outside = next(
        (above.parent for above in (folder, *folder.parents) if (above / ".git").exists()), None
    )
    levels = itertools.takewhile(lambda above: above != outside, (folder, *folder.parents))
    runner = next((locks[lock] for at in levels for lock in locks if (at / lock).exists()), "npm")
    purposes = {
        "test": "test",
        "check:lint": "lint",
        "lint": "lint",
        "check:type": "type",
        "check:types": "type",
        "type-check": "type",
        "typecheck": "type",
        "build": "build",
    }
    return {use: f"{runner} run {name}" for name, use in purposes.items() if name in scripts}


def _java(folder: Path) -> dict[str, str]:
    if (folder / "pom.xml").exists():
        maven = "./mvnw" if (folder / "mvnw").exists() else "mvn"
        return {"test": f"{maven} -q test", "build": f"{maven} -q compile"}
    gradle = "./gradlew" if (folder / "gradlew").exists() else "gradle"
    return {"test": f"{gradle} test", "build": f"{gradle} classes"}


def _ruby(folder: Path) -> dict[str, str]:
    commands = {"test": f"bundle exec {'rspec' if (folder / 'spec').is_dir() else 'rake test'}"}
    if (folder / ".rubocop.yml").exists():
        commands["lint"] = "bundle exec rubocop"
    return commands


_COMMANDS: dict[str, Callable[[Path], dict[str, str]]] = {
    "python": _python,
    "javascript": _javascript,
    "go": lambda _: {"test": "go test ./...", "lint": "go vet ./...", "build": "go build ./..."},
    "rust": lambda _: {"test": "cargo test", "build": "cargo build"},
    "java": _java,
    "ruby": _ruby,
}
