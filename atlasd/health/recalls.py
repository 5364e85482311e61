"""Recalls that wait for the user."""

from collections.abc import Iterator

from atlas_store.repo import Repo
from atlasd.health.finding import Finding, Status
from atlasd.recall.campaign import State
from atlasd.recall.records import recalls


def check_recalls(repo: Repo) -> Iterator[Finding]:
    """Proposals, and recalls that have not come to their end."""
    for each in recalls(repo):
        detail = f"{each.id} of {each.selection} is {each.state}"
        if each.state is State.RUNNING:
            yield Finding("recall", Status.OK, detail)
        elif each.state in (State.PROPOSED, State.STOPPED):
            fix = f"Run `atlas recall resume {each.id}`, or `atlas recall dismiss {each.id}`."
            yield Finding("recall", Status.WARN, detail, fix)
