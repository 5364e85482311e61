"""The tiers, and the policy by which paths are grouped, capped and promoted. No I/O."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from atlas_store.patterns import any_covers, bare, covers

DAY = 86400


class Tier(StrEnum):
    """What an agent may do. Tiers compare in order: `Tier.T1 < Tier.T2`."""

    T0 = "T0"
    T1 = "T1"
    T2 = "T2"
    T3 = "T3"

    @property
    def allows(self) -> str:
        """Completes "an agent may"."""
        return _ALLOWS[self]

    def step(self, rungs: int) -> "Tier":
        """The tier so many rungs above this one."""
        return Tier(f"T{int(self[1]) + rungs}")


_ALLOWS = {
    Tier.T0: "only propose",
    Tier.T1: "edit as the permission mode allows; a person reviews and commits",
    Tier.T2: "edit, apply codemods and commit on a branch unasked",
    Tier.T3: "also merge, with a fully passing receipt",
}


class Bar(NamedTuple):
    """What a tier takes."""

    changes: int
    clean_percent: int
    revert_free_days: int


class Policy(NamedTuple):
    """The `trust` section of `policies.yaml`, whose schema describes each field."""

    scope_depth: int
    scopes: Sequence[str]
    caps: Mapping[str, str]
    uncapped: Sequence[str]
    min_changes: int
    min_clean_percent: int
    revert_free_days: int
    allow_t3: Sequence[str]
    t3_min_changes: int
    t3_min_clean_percent: int
    t3_revert_free_days: int
    rework_days: int
    demotion_days: int
    careful_days: int
    idle_days: int
    record_days: int
    landmine_level: int
    landmines_cap: str
    imported_earns: bool
    branch: str | None = None

    def earns(self, evidence: str) -> bool:
        """Whether a change with this grade of evidence can be proven."""
        return evidence == "recorded" or (evidence == "imported" and self.imported_earns)

    def scope_of(self, path: str) -> str:
        """The scope of a file, or of a folder whose name ends in `/`."""
        folders = path.split("/")[:-1]
        depths = [
            len(parts)
            for parts in (bare(pattern).split("/") for pattern in self.scopes)
            if len(parts) <= len(folders) and all(map(_fits, folders, parts))
        ]
        return "/".join(folders[: max(depths, default=self.scope_depth)] or ".") + "/"

    def cap_of(self, path: str) -> tuple[Tier, str] | None:
        """The lowest cap on a path, with its pattern."""
        if any_covers(self.uncapped, path):
            return None
        # On macOS, another case names the same file.
        found = [
            (Tier(tier), pattern)
            for pattern, tier in self.caps.items()
            if covers(pattern.casefold(), path.casefold())
        ]
        return min(found, default=None)

    def top_of(self, scope: str) -> Tier:
        """The highest tier that a scope can earn."""
        return Tier.T3 if any_covers(self.allow_t3, scope) else Tier.T2

    def bar(self, tier: Tier) -> Bar:
        """What T2 or T3 takes. T3 never takes less than T2."""
        lower = Bar(self.min_changes, self.min_clean_percent, self.revert_free_days)
        upper = (self.t3_min_changes, self.t3_min_clean_percent, self.t3_revert_free_days)
        return Bar(*map(max, lower, upper)) if tier is Tier.T3 else lower


def _fits(folder: str, pattern: str) -> bool:
    """Some frameworks put brackets in the names of folders."""
    return folder == pattern or fnmatchcase(folder, pattern)
