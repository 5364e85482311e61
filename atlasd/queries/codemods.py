"""Codemods for an outside agent. No argument gets round a tier or a review."""

from atlasd.queries.command import run_command
from atlasd.queries.query import Answer, Arguments, Asking


def run_codemod(asking: Asking, given: Arguments) -> Answer:
    """List the codemods, show the matches of one, or run it."""
    if not given.get("name"):
        return _listing(asking)
    how = "--dry-run" if given.get("dry_run") else "--by-tier"
    return run_command(asking, ["do", how, "--", given["name"], *given.get("paths", ())])


def _listing(asking: Asking) -> Answer:
    from atlasd.codemods.shelf import readable

    lines = [
        f"{each.codemod.name} ({each.state.status}): {each.codemod.message}"
        for each in readable(asking.repo)
    ]
    return Answer("\n".join(lines) or "This repository has no codemod.")
