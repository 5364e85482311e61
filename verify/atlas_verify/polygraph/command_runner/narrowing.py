"""A test command cut down to some test files.

It only ever serves to find a kill sooner: a mutant survives by the whole command alone. So it may
run too few tests, but never one that the whole command would not.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun) (?:run )?([\w:-]+)")
_SHELL_SYNTAX = re.compile(r"[;&|<>`$\n]")
_STOPS_EARLY = {"--bail", "-b", "-x", "-failfast", "--failfast", "--fail-fast", "--maxfail"}
_TAKES_A_PATH = {"-r", "--require", "--import", "--loader", "--file", "-c", "--config"}
_LEAVES_OUT = {"--ignore", "--exclude", "--deselect"}
_CARGO_TARGETS = re.compile(r"--(lib|bins?|tests?|doc|examples?|benches|all-targets|)(=.*)?")
_LOCAL_PROGRAMS = 'PATH="$PWD/node_modules/.bin:$PATH" '

Narrower = Callable[[list[str], Path, Sequence[str], str], list[str] | None]


def narrowed(command: str, folder: Path, tests: Sequence[str], mutated: str) -> str | None:
    """The command for these test files alone, if it is of a kind that is known.

    Paths are from the project's folder.
    """
    words = _words(command, folder)
    narrower = _narrower(words)
    if narrower is None or not _LEAVES_OUT.isdisjoint(word.partition("=")[0] for word in words):
        return None
    fewer = narrower(words, folder, tests, mutated)
    return _LOCAL_PROGRAMS + shlex.join(fewer) if fewer else None


def runs_every_test(command: str, folder: Path) -> bool:
    """Whether the command is known to go on after a test has failed."""
    words = _words(command, folder)
    if words[:1] == ["cargo"] and "--no-fail-fast" not in words:
        return False
    options = (word.partition("=")[0] for word in words)
    return _narrower(words) is not None and _STOPS_EARLY.isdisjoint(options)


def _words(command: str, folder: Path) -> list[str]:
    """The words of the one program that the command comes down to, if it is only one."""
    try:
        if script := _SCRIPT.fullmatch(command):
            scripts = json.loads((folder / "package.json").read_bytes())["scripts"]
            if f"pre{script[1]}" in scripts:
                return []
            command = scripts[script[1]]
        return [] if _SHELL_SYNTAX.search(command) else shlex.split(command)
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _narrower(words: list[str]) -> Narrower | None:
    line = " ".join(words)
    return next(
        (narrow for start, narrow in _NARROWERS if re.match(rf"({start})( |$)", line)), None
    )


def _go(words: list[str], _: Path, tests: Sequence[str], mutated: str) -> list[str] | None:
    if "./..." not in words:
        return None
    packages = sorted({f"./{posixpath.dirname(path)}" for path in (mutated, *tests)})
    place = words.index("./...")
    return [*words[:place], *packages, *words[place + 1 :]]


def _cargo(words: list[str], folder: Path, tests: Sequence[str], _: str) -> list[str] | None:
    if any(map(_CARGO_TARGETS.fullmatch, words)):
        return None
    paths = (PurePosixPath(path) for path in tests)
    targets = [f"--test={path.stem}" for path in paths if path.parent == PurePosixPath("tests")]
    return [*words, "--lib" if (folder / "src/lib.rs").exists() else "--bins", *targets]


def _maven(words: list[str], _: Path, tests: Sequence[str], __: str) -> list[str] | None:
    # `-Dtest` overrides the project's own choice, so it is kept to surefire's default names.
    classes = [PurePosixPath(path).stem for path in tests if re.search(r"Tests?\.java$", path)]
    if not classes or any(word.startswith("-Dtest=") for word in words):
        return None
    return [*words, f"-Dtest={','.join(classes)}", "-Dsurefire.failIfNoSpecifiedTests=false"]


def _files(default: str) -> Narrower:
    """For a tool that takes test files. Given none, it runs those that match `default`."""

    def narrow(words: list[str], folder: Path, tests: Sequence[str], _: str) -> list[str] | None:
        places = {n for n in range(1, len(words)) if _names_tests(words, n, folder)}
        kept = [
            path
            for path in tests
            if any(_includes(words[n], path) for n in places)
            or (not places and re.search(default, path))
        ]
        others = [word for n, word in enumerate(words) if n not in places]
        return [*others, *(f"./{path}" for path in kept)] if kept else None

    return narrow


def _names_tests(words: list[str], place: int, folder: Path) -> bool:
    word = words[place]
    if word.startswith("-") or words[place - 1] in _TAKES_A_PATH:
        return False
    # `spec` is a folder, and also the name of a reporter.
    is_value = words[place - 1].startswith("-") and not set(word) & set("/*.")
    return not is_value and ("*" in word or (folder / word).exists())


def _includes(given: str, path: str) -> bool:
    given = posixpath.normpath(given)
    if "*" in given:
        is_deep = "**" in given or given.count("/") == path.count("/")
        return is_deep and fnmatch(path, given.replace("**/", "*"))
    return given in (path, posixpath.dirname(path))


_NARROWERS: tuple[tuple[str, Narrower], ...] = (
    ("go test", _go),
    ("cargo test", _cargo),
    (r"mvn|\./mvnw", _maven),
    ("node( -\\S+)* --test", _files(r"(^|/)test/|[._-]test\.[cm]?js$")),
    # These two take a file as a filter on the tests that they would run anyway.
    ("(npx )?(vitest|jest)", _files(".")),
    ("(npx )?mocha", _files(r"^test/[^/]+$")),
    ("(bundle exec )?rspec", _files(r"^spec/.*_spec\.rb$")),
    ("(python3? -m )?pytest", _files(r"(^|/)test_[^/]*\.py$")),
)
