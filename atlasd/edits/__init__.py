"""The one way to change a workspace: permission, tier, checkpoint, atomic write, provenance."""

from atlasd.edits.cause import Cause
from atlasd.edits.permission import (
    Action,
    Answer,
    Approver,
    Decision,
    DeniedError,
    Mode,
    Permission,
    RefusedError,
    Request,
)
from atlasd.edits.workspace import Consent, Edit, StaleError, Workspace, Written

__all__ = [
    "Action",
    "Answer",
    "Approver",
    "Cause",
    "Consent",
    "Decision",
    "DeniedError",
    "Edit",
    "Mode",
    "Permission",
    "RefusedError",
    "Request",
    "StaleError",
    "Workspace",
    "Written",
]
