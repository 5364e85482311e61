"""A codemod in an agent's hands: applied in the scopes at T2 and up, and proposed elsewhere."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from atlas_miners.codemods.runs import note_run
from atlas_miners.codemods.states import Status
from atlas_miners.codemods.sweep import FilePlan, Sources, plan
from atlas_receipts.trust.rules import Tier
from atlas_store.errors import UsageError
from atlas_store.words import a_few, counted
from atlasd.codemods.applying import edits_of, note_own_turn, own_cause
from atlasd.codemods.shelf import Shelved
from atlasd.edits import Cause, Consent, Mode, Permission, RefusedError, Workspace


@dataclass(frozen=True)
class Offered:
    """What came of it."""

    applied: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    """The paths that were only proposed, or that a person denied."""
    patches: tuple[str, ...] = ()
    diff: str = ""
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(self.notes) or "It has nothing to rewrite there."


def require_active(found: Shelved) -> None:
    """An agent cannot take a codemod through its review."""
    name, state = found.codemod.name, found.state
    if state.status is not Status.ACTIVE:
        raise UsageError(
            f"{name} is {state.status}: {state.reason}.",
            f"A person can review it with `atlas compile review {name}`.",
        )


def offer(workspace: Workspace, found: Shelved, sources: Sources, cause: Cause) -> Offered:
    """Each tier's files change together or not at all."""
    require_active(found)
    name, plans = found.codemod.name, plan(found.codemod, sources)
    changing = [each for each in plans if each.after != each.before]
    cause = replace(cause, plan=f"Run the codemod {name}: {found.codemod.message}")
    applied, withheld, diff, notes = list[str](), list[str](), "", list[str]()
    for tier in (Tier.T2, Tier.T1, Tier.T0):
        if not (own := [each for each in changing if _tier(workspace, each.path) is tier]):
            continue
        consent, paths = Consent.BY_MODE if tier is Tier.T2 else Consent.ASK, [p.path for p in own]
        try:
            diff += workspace.write(edits_of(own), cause, consent).diff
        except RefusedError as refusal:
            withheld += paths
            notes.append(f"Only proposed, at {tier}: {_sized(own)}. {refusal.cause} {refusal.fix}")
        else:
            note_run(workspace.repo, name, own)
            applied += paths
            notes.append(f"Applied: {_sized(own)}.")
    if left := [f"{p.path}:{s.line} ({s.problem})" for p in plans for s in p.sites if s.problem]:
        notes.append(f"Left as they are: {a_few(left, 10)}.")
    patches = tuple(map(str, workspace.proposals))
    return Offered(tuple(applied), tuple(withheld), patches, diff, tuple(notes))


def offer_unattended(found: Shelved, sources: Sources) -> Offered:
    """For an outside agent. Nobody can be asked, so what is proposed is saved as a patch."""
    name, started = found.codemod.name, time.time()
    permission = Permission(Mode.MANUAL, None)
    workspace = Workspace(sources.repo, sources.config, permission, f"atlas do {name} --by-tier")
    done = offer(workspace, found, sources, own_cause(workspace))
    if done.applied:
        note_own_turn(workspace, name, started)
    return done


def _tier(workspace: Workspace, path: str) -> Tier:
    """Where careful mode may apply, a person decides whatever the scope has earned."""
    grant = workspace.tiers.at(path, wary=True)
    return min(grant.tier, Tier.T1 if grant.careful_until else Tier.T2)


def _sized(plans: Sequence[FilePlan]) -> str:
    count = sum(not site.problem for each in plans for site in each.sites)
    return f"{counted(count, 'match', 'matches')} in {a_few([each.path for each in plans], 5)}"
