"""Writing what a codemod has planned: all or nothing, with a checkpoint and provenance."""

import time
from collections.abc import Sequence

from atlas_miners.codemods.sweep import FilePlan
from atlas_miners.provenance.sessions import Turn, note_turns
from atlasd.edits import Cause, Consent, Edit, Workspace, Written

TOOL = "codemod"
"""The tool of the edits that `atlas do` makes."""


def edits_of(plans: Sequence[FilePlan]) -> list[Edit]:
    """The plans as a workspace takes them."""
    changed = (plan for plan in plans if plan.after != plan.before)
    return [Edit(plan.path, plan.before.encode(), plan.after.encode()) for plan in changed]


def apply_confirmed(workspace: Workspace, name: str, plans: Sequence[FilePlan]) -> Written:
    """Make the edits that a person has confirmed, as a session of their own that cost nothing."""
    cause, started = Cause(TOOL, f"codemod-{workspace.turn}"), time.time()
    written = workspace.write(edits_of(plans), cause, Consent.GIVEN)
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
    return written
