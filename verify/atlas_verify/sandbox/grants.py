"""What approved config lets the tests use, and the environment that they get."""

import os
from dataclasses import dataclass
from pathlib import Path

from atlas_store.config import Config

# Names, never patterns: `NPM_*` or `CARGO_*` would let a registry's token in.
_HARMLESS = frozenset(
    """
    CI HOME LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
    LOCALE_ARCHIVE LOGNAME PATH SHELL TERM TMPDIR TZ USER
    AR CC CFLAGS CPATH CXX CXXFLAGS DEVELOPER_DIR LDFLAGS LD_LIBRARY_PATH LIBRARY_PATH
    PKG_CONFIG_PATH SDKROOT OMP_NUM_THREADS OPENBLAS_CORETYPE OPENBLAS_NUM_THREADS
    CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE
    CONDA_PREFIX DJANGO_SETTINGS_MODULE PYENV_ROOT PYENV_VERSION PYTEST_ADDOPTS
    PYTEST_DISABLE_PLUGIN_AUTOLOAD PYTEST_PLUGINS PYTHONDONTWRITEBYTECODE PYTHONHASHSEED
    PYTHONIOENCODING PYTHONNOUSERSITE PYTHONPATH PYTHONUTF8 PYTHONWARNINGS VIRTUAL_ENV
    COREPACK_HOME NODE_ENV NODE_OPTIONS NODE_PATH NVM_DIR PNPM_HOME VOLTA_HOME
    CGO_ENABLED GOCACHE GOEXPERIMENT GOFLAGS GOMODCACHE GOPATH GOROOT GOTOOLCHAIN GOWORK
    CARGO_HOME RUSTDOCFLAGS RUSTFLAGS RUSTUP_HOME RUSTUP_TOOLCHAIN
    GRADLE_USER_HOME JAVA_HOME M2_HOME MAVEN_HOME
    BUNDLE_GEMFILE BUNDLE_PATH GEM_HOME GEM_PATH RAILS_ENV RBENV_ROOT RBENV_VERSION RUBYLIB RUBYOPT
    ASDF_DATA_DIR ASDF_DIR MISE_DATA_DIR
    """.split()  # noqa: SIM905
)
# With no network, these tools would otherwise retry for minutes.
_OFFLINE = {
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "MAVEN_ARGS": "--offline",
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}


@dataclass(frozen=True)
class Grants:
    """The `sandbox` section of config."""

    enabled: bool
    network: bool
    ports: tuple[int, ...]
    variables: tuple[str, ...]
    read: tuple[Path, ...]
    write: tuple[Path, ...]
    memory_mb: int

    @classmethod
    def of(cls, config: Config, root: Path) -> "Grants":
        """The grants in force, with paths taken from the root of the worktree."""
        section = config["sandbox"]
        read, write = (
            tuple(root / os.path.expanduser(path) for path in section[key])
            for key in ("read", "write")
        )
        return cls(
            section["enabled"],
            section["network"],
            tuple(int(port) for port in section["ports"]),
            tuple(section["variables"]),
            read,
            write,
            int(section["memory_mb"]),
        )

    def environment(self, *, offline: bool) -> dict[str, str]:
        """The variables that locate tools and hold no secret, and those that are granted."""
        kept = {name: value for name, value in os.environ.items() if name in _HARMLESS}
        kept |= _OFFLINE if offline else {}
        for entry in self.variables:
            name, is_set, value = entry.partition("=")
            if is_set or name in os.environ:
                kept[name] = value if is_set else os.environ[name]
        return kept
