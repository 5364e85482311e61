"""The `daemon` section of the config."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DaemonSettings:
    """See `schemas/config/daemon.schema.json`."""

    debounce_seconds: float
    watch: str
    poll_seconds: float
    nightly_at: str
    weekly_on: str
