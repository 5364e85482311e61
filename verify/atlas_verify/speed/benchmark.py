"""The benchmarks of `perf.yaml`."""

from collections.abc import Sequence
from dataclasses import dataclass

from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.patterns import any_covers


@dataclass(frozen=True)
class Benchmark:
    """One entry. The schema describes its fields."""

    name: str
    command: str = ""
    """Empty if no layer gave one, or the user has not approved it."""
    setup: str = ""
    folder: str = "."
    budget_percent: float = 10
    seconds: float = 120
    paths: Sequence[str] = ()

    @classmethod
    def all_of(cls, config: Config) -> list["Benchmark"]:
        """Those in force."""
        return [cls(name, **entry) for name, entry in config["benchmarks"].items()]

    def concerns(self, change: Change) -> bool:
        """Whether the change touches what it is for."""
        touched = {path for file in change.files for path in (file.path, file.old_path) if path}
        return not self.paths or any(any_covers(self.paths, path) for path in touched)
