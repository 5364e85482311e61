"""The one way to change a workspace: permission, tier, checkpoint, atomic write, provenance."""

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

__all__ = [
    "Action",
    "Answer",
    "Approver",
    "Decision",
    "DeniedError",
    "Mode",
    "Permission",
    "RefusedError",
    "Request",
]
