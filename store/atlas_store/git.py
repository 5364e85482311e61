"""The one place that starts the `git` program.

Every call gets a cleaned environment and fixed settings, so its output does not depend on the
user's config or locale, or on being run from a hook. Callers ask for `-z` output and decode paths
with `os.fsdecode`.
"""

import os
import subprocess
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from atlas_store.errors import FREE_SPACE, GitError

MINIMUM_VERSION = (2, 31)
"""The first git with `rev-parse --path-format`."""

PLAIN_DIFF = (
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--inter-hunk-context=0",
)
"""Options for any command that prints a patch, which undo the user's `diff.*` settings."""

OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
"""An environment in which a partial clone fails on a missing object instead of fetching it."""

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
"""Options before a command that keep git from running a hook, which may run an agent's files."""

_SETTINGS = (
    "color.ui=false",
    "core.quotePath=false",
    "core.bigFileThreshold=16m",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
)
# These say where git and its config are. Any other GIT_* variable may point at another repository
# or, as in a hook, at a temporary index.
_KEPT_VARIABLES = {
    "GIT_CEILING_DIRECTORIES",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_EXEC_PATH",
}
_KEPT_PREFIXES = ("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
# With one of these, git would act on another repository or index than Atlas has looked at.
_PLACE_VARIABLES = {"GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"}
_CHUNK_BYTES = 1 << 16


def clean_environment() -> dict[str, str]:
    """The environment without the variables that tie git to one repository or index."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in _KEPT_VARIABLES or name.startswith(_KEPT_PREFIXES)
    }


def run(
    cwd: Path,
    *args: str,
    stdin: bytes = b"",
    ok: Collection[int] = (0,),
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Run git and return its output. An exit code outside `ok` raises `GitError`."""
    with _start(cwd, args, subprocess.PIPE, subprocess.PIPE, env) as process:
        output, errors = process.communicate(stdin)
    if process.returncode not in ok:
        raise _failure(args, errors)
    return output


def stream(
    cwd: Path, *args: str, stdin: bytes = b"", separator: bytes = b"\0", ok: Collection[int] = (0,)
) -> Iterator[bytes]:
    """Yield git's output record by record, for output too long to hold."""
    import tempfile

    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        with _start(cwd, args, given.fileno(), errors.fileno(), None) as process:
            assert process.stdout is not None
            rest = b""
            while chunk := process.stdout.read(_CHUNK_BYTES):
                *records, rest = (rest + chunk).split(separator)
                yield from records
            if rest:
                yield rest
        if process.returncode not in ok:
            errors.seek(0)
            raise _failure(args, errors.read())


def hand_over(*args: str, env: Mapping[str, str], stdout: int | None = None) -> int:
    """Run git as the user would, with their folder, terminal and config. Returns its exit code."""
    import signal

    # Ctrl-C reaches git too, which knows whether it was meant for an editor.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    own = {name: value for name, value in os.environ.items() if name not in _PLACE_VARIABLES}
    try:
        with subprocess.Popen(["git", *args], stdout=stdout, env={**own, **env}) as process:
            try:
                return process.wait()
            finally:
                process.terminate()  # Not `kill`, which would leave `index.lock` behind.
    finally:
        signal.signal(signal.SIGINT, before)


def fields(output: bytes) -> list[str]:
    """The NUL-terminated fields of `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def version() -> tuple[int, ...]:
    """Git's major and minor version."""
    number = run(Path("/"), "version").split()[2]
    return tuple(int(part) for part in number.split(b".")[:2])


def _start(
    cwd: Path, args: tuple[str, ...], stdin: int, stderr: int, env: Mapping[str, str] | None
) -> subprocess.Popen[bytes]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    # Optional locks would make the user's own git fail on `index.lock` while Atlas reads.
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", str(cwd), *settings]
    fixed = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
    try:
        return subprocess.Popen(
            [*command, *args],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**clean_environment(), **fixed, **(env or {})},
        )
    except FileNotFoundError:
        raise GitError("git is not on PATH.", "Install git, then try again.") from None


def _failure(args: tuple[str, ...], errors: bytes) -> GitError:
    said = errors.decode(errors="replace").strip()
    fix = FREE_SPACE if "No space left" in said else "Mend what git reports, then try again."
    return GitError(f"git {args[0]} failed: {said or 'it gave no reason'}", fix)
