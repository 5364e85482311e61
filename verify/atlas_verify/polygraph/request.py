"""What a caller asks of Polygraph, and the settings that fill in the rest."""

import os
from dataclasses import dataclass

from atlas_store.change import Change
from atlas_store.config import Config


@dataclass(frozen=True)
class Request:
    """One run. What is left as None comes from config."""

    paths: tuple[str, ...] = ()
    """Files or folders to mutate whole, from the root. With none, the change is mutated."""
    base: str | None = None
    change: Change | None = None
    """The change, if the caller has it already. It must end at the working tree."""
    exhaustive: bool = False
    callers: bool = False
    jobs: int | None = None
    budget: float | None = None
    """Seconds."""
    use_cache: bool = True
    python: str | None = None


@dataclass(frozen=True)
class Settings:
    """The `polygraph` section of the config."""

    threshold: float
    per_line: int
    budget_seconds: float
    jobs: int
    timeout_factor: float
    exclude: tuple[str, ...]

    @classmethod
    def of(cls, config: Config, request: Request) -> "Settings":
        """The settings in force, with the request laid over them."""
        section = config["polygraph"]
        return cls(
            section["threshold"],
            section["per_line"],
            section["budget_seconds"] if request.budget is None else request.budget,
            request.jobs or section["jobs"] or _cores(),
            section["timeout_factor"],
            tuple(section["exclude"]),
        )


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
