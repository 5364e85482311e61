"""Isolated copies of a worktree: an agent works in one, and its work is landed or dropped."""

from atlasd.orchestrate.copies.landing import ConflictError, Landing, land, plan_landing, update
from atlasd.orchestrate.copies.making import isolated_copy, make_copy
from atlasd.orchestrate.copies.registry import Copy, Work, all_copies, remove_copy

__all__ = [
    "ConflictError",
    "Copy",
    "Landing",
    "Work",
    "all_copies",
    "isolated_copy",
    "land",
    "make_copy",
    "plan_landing",
    "remove_copy",
    "update",
]
