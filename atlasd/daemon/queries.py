"""The questions that the daemon answers from its warm state.

A command asks with `client.ask`, and works the answer out itself when it gets none. So the daemon
declines whatever would make it large or keep the user waiting with no progress to see.
"""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from atlas_store.config import load_config
from atlas_store.repo import Repo


class _LongWorkError(Exception):
    """The index has to be written before it can be read."""


def _search(cwd: str, text: str, limit: int) -> dict[str, Any] | None:
    from atlasd.searching import find

    repo = Repo.discover(Path(cwd))
    config = load_config(repo)
    # A model would triple the daemon's memory, and an endpoint's key is in the user's shell. Only
    # the command can warn of settings that wait for approval.
    if config["roles"]["embedder"]["provider"] != "builtin" or any(
        each.key[0] in ("index", "roles") for each in config.withheld
    ):
        return None
    try:
        return asdict(find(repo, config, text, limit, _decline))
    except _LongWorkError:
        return None


def _decline(label: str, done: int, total: int) -> None:
    raise _LongWorkError


QUERIES: dict[str, Callable[..., Any]] = {"search": _search}
"""Each takes the request's arguments as keywords, on a thread of its own, and returns JSON."""
