"""Writing what a codemod has planned: all or nothing, with a checkpoint and provenance."""

import time
from collections.abc import Sequence

from atlas_miners.codemods.runs import TOOL, note_run
from atlas_miners.codemods.sweep import FilePlan
from atlas_miners.provenance.sessions import Turn, note_turns
from atlasd.edits import Cause, Consent, Edit, Workspace, Written


def edits_of(plans: Sequence[FilePlan]) -> list[Edit]:
    """The plans as a workspace takes them."""
    changed = (plan for plan in plans if plan.after != plan.before)
    return [Edit(plan.path, plan.before.encode(), plan.after.encode()) for plan in changed]


def apply_confirmed(workspace: Workspace, name: str, plans: Sequence[FilePlan]) -> Written:
    """Make the edits that a person has confirmed, as a session of their own that cost nothing."""
    cause, started = own_cause(workspace), time.time()
    written = workspace.write(edits_of(plans), cause, Consent.GIVEN)
    note_run(workspace.repo, name, [plan for plan in plans if plan.after != plan.before])
    note_own_turn(workspace, name, started)
    return written


def own_cause(workspace: Workspace) -> Cause:
    """That of a run outside any session of the agent."""
    return Cause(TOOL, f"codemod-{workspace.turn}")


def note_own_turn(workspace: Workspace, name: str, started: float) -> None:
    """Tell provenance which codemod such a run was of."""
    cause = own_cause(workspace)
    turn = Turn(
        cause.agent,
        cause.session,
        workspace.turn,
        started,
        request=workspace.title,
        input_tokens=0,
        output_tokens=0,
        cost_usd=0.0,
        codemod=name,
    )
    note_turns(workspace.repo, [turn])
