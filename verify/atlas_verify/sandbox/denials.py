"""Reading, in the output of a failed run, what the sandbox kept from it.

The sure way would be to run it again outside, which is what the sandbox is there to prevent.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from atlas_verify.sandbox.grants import Grants
from atlas_verify.sandbox.view import View

_NETWORK = re.compile(
    r"connection refused|ECONNREFUSED|network is unreachable|ENETUNREACH|EAI_AGAIN|\bENOTFOUND"
    r"|name resolution|name or service not known|could not resolve|UnknownHostException",
    re.IGNORECASE,
)
_NOT_DOWNLOADED = re.compile(r"GOPROXY=off|offline mode|--offline|ENOTCACHED")
_NO_IDENTITY = re.compile(r"Please tell me who you are|(Author|Committer) identity unknown")
_READ_ONLY = re.compile(r"read-only file system|\bEROFS|readonly database", re.IGNORECASE)
_MEMORY = re.compile(
    r"MemoryError|out of memory|cannot allocate memory|failed to allocate|allocation of \d+ bytes",
    re.IGNORECASE,
)
_MISSING = re.compile(r"no such file|not found|ENOENT|cannot find|does not exist", re.IGNORECASE)
_PATH = re.compile(r"""(?<=['"])/[^'"\n]+(?=['"])|(?<![\w./])/[^\s'":,()]+""")
# A bare word such as DEBUG is more likely the level of a log line.
_VARIABLE = re.compile(r"""\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b|(?<=['"$])[A-Z][A-Z0-9]+\b""")
# A runtime recommends these after any failure, whatever its cause.
_DEBUG_ADVICE = {"RUST_BACKTRACE", "RUST_LIB_BACKTRACE", "PYTHONTRACEMALLOC", "GOTRACEBACK"}


def find_denials(
    output: str, grants: Grants, environment: Mapping[str, str], view: View | None
) -> Iterator[str]:
    """Each thing withheld that the output speaks of, with the setting that grants it."""
    named = set(_VARIABLE.findall(output)) - _DEBUG_ADVICE
    if withheld := named & (os.environ.keys() - environment.keys()):
        yield f"it is not given {', '.join(sorted(withheld))} (grant with `sandbox.variables`)"
    if _MEMORY.search(output):
        yield f"each process has {grants.memory_mb} MB of memory (raise `sandbox.memory_mb`)"
    if view is None:
        return
    if not grants.network and _NETWORK.search(output):
        yield "it has no network (grant with `sandbox.ports` for localhost, or `sandbox.network`)"
    if not grants.network and _NOT_DOWNLOADED.search(output):
        yield (
            "it cannot download dependencies (run the tests once yourself, and grant a mirror's "
            "settings, such as ~/.cargo/config.toml, with `sandbox.read`)"
        )
    if _NO_IDENTITY.search(output):
        yield "git cannot see ~/.gitconfig (grant with `sandbox.read`)"
    if _READ_ONLY.search(output):
        yield "your files are read-only (grant with `sandbox.write`)"
    if unseen := next(_unseen_paths(output, view), None):
        yield f"{unseen} is out of sight (grant with `sandbox.read`)"


def _unseen_paths(output: str, view: View) -> Iterator[str]:
    for line in filter(_MISSING.search, output.splitlines()):
        for name in _PATH.findall(line):
            if os.path.exists(name) and not view.shows(Path(os.path.realpath(name))):
                yield name
