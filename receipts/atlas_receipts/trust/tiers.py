"""The tier of a path, from the policy, the last evaluation and the known landmines.

An agent's hook asks before each edit, so a lookup starts no git and opens no database.
"""

import json
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from atlas_receipts.trust.rules import Policy, Tier
from atlas_store.branches import Branch, current_branch, default_branch, find_branch
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_store.words import a_few

_FILE = "trust-v1"


class Earned(NamedTuple):
    """What an evaluation found for a scope. Times are seconds since the epoch."""

    tier: str
    until: float
    """When the tier decays, if nothing more is merged."""
    careful_until: float = 0
    reverted_by: str | None = None
    """The commit that opened the careful window."""


class Mine(NamedTuple):
    """As much of a landmine as a cap needs."""

    path: str
    symbol: str
    level: int


@dataclass(frozen=True)
class Cap:
    """What holds a path down, whatever it has earned."""

    kind: str
    """`policy`, `landmine` or `unchecked`."""
    tier: Tier
    path: str
    reason: str


@dataclass(frozen=True)
class Grant:
    """What an agent may do on a path, and why."""

    path: str
    scope: str
    tier: Tier
    reason: str
    careful_until: float | None = None
    """Until when, after a revert, a change here needs a receipt."""


@dataclass(frozen=True)
class Tiers:
    """The tier of any path at one moment."""

    repo: Repo
    policy: Policy
    now: float
    earned: Mapping[str, Earned] = field(default_factory=dict)
    tip: str | None = None
    """The commit up to which history was evaluated."""
    mines: Sequence[Mine] | None = None
    """Left out, they are those of the last mining."""

    def at(self, path: str, *, wary: bool = False) -> Grant:
        """For a path from the root. `wary`, for a doubted model, lets any landmine cap its file."""
        scope = self.policy.scope_of(path)
        earned = self.earned.get(scope, Earned(Tier.T1, 0))
        tier = Tier(earned.tier) if self.now < earned.until else Tier.T1
        reason = f"{scope} has earned {tier}" if tier > Tier.T1 else f"{scope} is at the default"
        caps = policy_caps(self.policy, path)
        if tier > Tier.T1:
            caps += landmine_caps(self.policy, path, self._mines, wary=wary)
        if (lowest := min(caps, key=lambda cap: cap.tier, default=None)) and lowest.tier < tier:
            tier, reason = lowest.tier, lowest.reason
        careful_until = earned.careful_until if self.now < earned.careful_until else None
        return Grant(path, scope, tier, f"{tier}: {reason}", careful_until)

    def lowest(self, paths: Iterable[str], *, wary: bool = False) -> Grant | None:
        """The grant that limits a change to all these paths. None if there is no path."""
        grants = (self.at(path, wary=wary) for path in paths)
        return min(grants, key=lambda grant: grant.tier, default=None)

    @cached_property
    def _mines(self) -> Sequence[Mine] | None:
        return known_mines(self.repo) if self.mines is None else self.mines


def known_tiers(repo: Repo, config: Config) -> Tiers:
    """As last evaluated. What was earned under another policy does not count."""
    policy, now = Policy(**config["trust"]), time.time()
    try:
        stored = json.loads((repo.state_dir / _FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return Tiers(repo, policy, now)
    earned = {scope: Earned(*row) for scope, row in stored["earned"].items()}
    if stored["policy"] != config["trust"]:
        # A change of policy must not close a careful window.
        return Tiers(repo, policy, now, {s: e._replace(tier=Tier.T1) for s, e in earned.items()})
    return Tiers(repo, policy, now, earned, stored["tip"])


def remember(tiers: Tiers, config: Config) -> None:
    """Keep an evaluation for `known_tiers`."""
    stored = {"policy": config["trust"], "tip": tiers.tip, "earned": tiers.earned}
    write_atomically(tiers.repo.state_dir / _FILE, json.dumps(stored).encode())


def trust_branch(repo: Repo, policy: Policy) -> Branch | None:
    """The branch on which trust is earned. None before the first commit."""
    if not policy.branch:
        return default_branch(repo) or current_branch(repo)
    if found := find_branch(repo, policy.branch):
        return found
    raise UsageError(
        f"trust.branch is {policy.branch!r}, and this clone has no such branch.",
        "Fetch it, or name another with `atlas config set trust.branch NAME`.",
    )


def known_mines(repo: Repo) -> list[Mine] | None:
    """The landmines of the last mining, riskiest first. None if there has been none."""
    from atlas_miners.scars.stored import last_mined

    if (document := last_mined(repo)) is None:
        return None
    return [Mine(each["path"], each["symbol"], each["level"]) for each in document["landmines"]]


def policy_caps(policy: Policy, path: str) -> list[Cap]:
    """The cap that the policy puts on a path, if it does."""
    if (found := policy.cap_of(path)) is None:
        return []
    tier, pattern = found
    return [Cap("policy", tier, pattern, f"trust.caps in policies.yaml holds {pattern} at {tier}")]


def landmine_caps(
    policy: Policy, path: str, mines: Collection[Mine] | None, *, wary: bool = False
) -> list[Cap]:
    """The cap that landmines put on a path. Not to know them is a cap too."""
    scope = policy.scope_of(path)
    if mines is None:
        return [Cap("unchecked", Tier.T1, scope, f"the landmines of {scope} are unknown")]
    alarming = [mine for mine in mines if mine.level >= policy.landmine_level]
    if policy.landmines_cap == "scope" and (
        near := [mine for mine in alarming if policy.scope_of(mine.path) == scope]
    ):
        return [_cap(scope, near)]
    own = [mine for mine in (mines if wary else alarming) if mine.path == path]
    return [_cap(path, own)] if own else []


def _cap(path: str, mines: Sequence[Mine]) -> Cap:
    named = a_few([mine.symbol for mine in mines])
    noun = "landmines" if mines[1:] else "a landmine"
    return Cap("landmine", Tier.T1, path, f"{path} has {noun} ({named})")
