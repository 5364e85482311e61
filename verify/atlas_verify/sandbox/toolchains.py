"""Where the interpreters, compilers and libraries are that a project's commands need.

They are found by reading files. Asking a program would run the project's code outside the sandbox.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

SYSTEM = tuple(
    Path(name)
    for name in (
        *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/snap"),
        *("/nix/store", "/gnu/store", "/run/current-system", "/home/linuxbrew/.linuxbrew"),
        *("/sys/devices/system/cpu", "/sys/fs/cgroup", "/etc/resolv.conf"),
    )
)

# (variable, its default in the home folder, what is shown of it). Only parts are shown of a folder
# that also keeps a registry's credentials.
_INSTALLED = (
    ("PYENV_ROOT", ".pyenv", "."),
    ("", ".local", "lib share/uv/python share/pnpm share/fnm share/gem/ruby"),
    ("", ".cache", "uv/archive-v0 ms-playwright"),
    ("NVM_DIR", ".nvm", "."),
    ("VOLTA_HOME", ".volta", "."),
    ("COREPACK_HOME", ".cache/node/corepack", "."),
    ("RUSTUP_HOME", ".rustup", "."),
    ("CARGO_HOME", ".cargo", "bin"),
    ("GOPATH", "go", "pkg/mod"),
    ("GOMODCACHE", "go/pkg/mod", "."),
    ("RBENV_ROOT", ".rbenv", "."),
    ("GEM_HOME", ".gem/ruby", "."),
    ("ASDF_DATA_DIR", ".asdf", "."),
    ("MISE_DATA_DIR", ".local/share/mise", "."),
    ("", ".", ".tool-versions .config/mise/config.toml .rvm .sdkman/candidates"),
)
# A build writes to these, if only to take a lock.
_DOWNLOADS = (
    ("CARGO_HOME", ".cargo", "registry git"),
    ("", ".m2", "repository wrapper"),
    ("GRADLE_USER_HOME", ".gradle", "caches wrapper jdks"),
)
_GO_CACHE = (("GOCACHE", ".cache/go-build", "."),)
_SEARCH_PATHS = (
    *("PATH", "PYTHONPATH", "NODE_PATH", "GEM_PATH", "LD_LIBRARY_PATH", "GOROOT", "JAVA_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)
_PROGRAMS = ("python3", "node", "bun", "go", "cargo", "java", "mvn", "gradle", "ruby")
# A link or a `.pth` file can come with a clone, so none may lead to these.
_PRIVATE = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config", ".netrc", ".npmrc"),
    *(".pypirc", ".gitconfig", ".git-credentials", ".password-store", ".local/share/keyrings"),
    *(".cargo/credentials.toml", ".cargo/credentials", ".m2/settings.xml", ".gem/credentials"),
    *(".gradle/gradle.properties", "Library/Keychains", "/run", "/var/run", "/proc", "/dev"),
)
_EDITABLE_TARGET = re.compile(r"""['"](/[^'"\n]+)['"]""")
_MAX_POINTER_BYTES = 100_000


def find_toolchains(programs: Sequence[Path], environment: Mapping[str, str]) -> list[Path]:
    """What has to be readable for these programs, and the usual ones on PATH, to run."""
    on_path = (shutil.which(name, path=environment.get("PATH")) for name in _PROGRAMS)
    followed = [
        Path(entry)
        for name in _SEARCH_PATHS
        for entry in environment.get(name, "").split(os.pathsep)
    ]
    for program in (*programs, *(Path(found) for found in on_path if found)):
        followed += _needs_of(program)
    private = [os.path.realpath(Path.home() / name) + "/" for name in _PRIVATE]
    safe = [path for path in dict.fromkeys(followed) if _is_safe(path, private)]
    return [*_in_home(_INSTALLED, environment), *safe]


def find_downloads(environment: Mapping[str, str]) -> list[Path]:
    """The package managers' stores of dependencies."""
    return _in_home(_DOWNLOADS, environment)


def find_go_cache(environment: Mapping[str, str]) -> Path | None:
    """Go's build cache, which is of no use unless it can be written."""
    return next(iter(_in_home(_GO_CACHE, environment)), None)


def import_roots(python: Path) -> list[Path]:
    """The folders from which an environment's editable installs are imported."""
    roots: list[Path] = []
    for packages in _site_packages(python.parent.parent):
        for pointer in (*packages.glob("*.pth"), *packages.glob("*.egg-link")):
            lines = (line.rstrip() for line in _read(pointer).splitlines())
            named = (line for line in lines if line and not line.startswith(("#", "import")))
            roots += [Path(os.path.normpath(packages / line)) for line in named]
        for finder in packages.glob("__editable__*finder.py"):
            roots += [Path(package).parent for package in _EDITABLE_TARGET.findall(_read(finder))]
    return roots


def _in_home(table: Sequence[tuple[str, str, str]], environment: Mapping[str, str]) -> list[Path]:
    paths = (
        Path.home() / (environment.get(variable) or default) / part
        for variable, default, shown in table
        for part in shown.split()
    )
    return [path for path in paths if os.path.exists(path)]


def _needs_of(program: Path) -> Iterator[Path]:
    yield program
    for place in dict.fromkeys((program, Path(os.path.realpath(program)))):
        yield place.parent.parent if place.parent.name == "bin" else place.parent
    prefix = program.parent.parent
    if base := re.search(r"^home *= *(.+)$", _read(prefix / "pyvenv.cfg"), re.MULTILINE):
        yield Path(base[1].strip()).parent
    if program.name.startswith(("python", "pypy")):
        yield from import_roots(program)
        for packages in _site_packages(prefix):
            with suppress(OSError), os.scandir(packages) as entries:
                yield from [Path(entry.path) for entry in entries if entry.is_symlink()]


def _site_packages(prefix: Path) -> list[Path]:
    return list(prefix.glob("lib/*/site-packages"))


def _read(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= _MAX_POINTER_BYTES:
            return path.read_text("utf-8-sig", errors="surrogateescape").replace("\0", "")
    return ""


def _is_safe(path: Path, private: Sequence[str]) -> bool:
    """Whether a path exists, and neither holds nor lies in what is private."""
    if not path.is_absolute() or not os.path.exists(path):
        return False
    real = os.path.realpath(path).rstrip("/") + "/"
    is_shared = real in ("/tmp/", "/var/tmp/")
    return not is_shared and not any(real.startswith(p) or p.startswith(real) for p in private)
