"""Recalls that wait for a person. Nothing here verifies, repairs or spends."""

import time
from dataclasses import replace

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.recall import records
from atlasd.recall.campaign import Campaign, Selection, State, recall_id


def propose(repo: Repo, selection: Selection, origin: str, occasion: str, reason: str) -> Campaign:
    """Put a recall before the user, once for each `occasion`, such as an alert's id."""
    name = recall_id(selection, origin, occasion)
    if known := records.recalls(repo, name):
        return known[0]
    proposal = Campaign(name, time.time(), selection, State.PROPOSED, origin, reason)
    return records.save(repo, proposal)


def propose_after_drift(
    repo: Repo, config: Config, selection: Selection, alert: str, reason: str
) -> Campaign | None:
    """What confirmed drift does. None unless `recall.on_drift` is on."""
    if not config["recall"]["on_drift"]:
        return None
    return propose(repo, selection, "drift", alert, reason)


def dismiss(repo: Repo, recall: str, note: str = "") -> Campaign:
    """Close a recall, so that it asks for no more attention. Git may then collect its snapshot."""
    from atlasd.recall.commits import drop_snapshot  # To propose must stay light.

    with records.held(repo, recall):
        closed = replace(records.find(repo, recall), state=State.DISMISSED, note=note)
        drop_snapshot(repo, recall)
        return records.save(repo, closed)
