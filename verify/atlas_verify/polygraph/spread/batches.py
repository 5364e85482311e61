"""What a worker of a cluster does: prove that it has the same files, and decide some mutants."""

import os
import socket
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_verify.polygraph.checkout import fingerprint
from atlas_verify.polygraph.deciding import decide
from atlas_verify.polygraph.outcomes import Findings
from atlas_verify.polygraph.request import Request
from atlas_verify.polygraph.scope import Plan

CHECKOUT_VARIABLE = "ATLAS_CHECKOUT"
_SAME_TREE = (
    "Give every worker a checkout with the same content, uncommitted edits included, at the same "
    f"path or at ${CHECKOUT_VARIABLE}."
)


@dataclass(frozen=True)
class Origin:
    """What the machine that asks has, and each worker must have too."""

    root: Path
    tree: str
    atlas: str

    @classmethod
    def of(cls, repo: Repo) -> "Origin":
        """A checkout as it is now."""
        return cls(repo.root, fingerprint(repo), version("atlasd"))


@dataclass(frozen=True)
class Batch:
    """Some mutants, and all that a worker needs to know to decide them."""

    origin: Origin
    config: Config
    request: Request
    plan: Plan
    python: Path | None
    """From the root of the checkout, unless it is absolute."""
    deadline: float
    """By the wall clock, the only one that machines share."""


def decide_batch(batch: Batch) -> Findings:
    """Raises `AtlasError`, naming this machine, unless it tests what the origin has."""
    try:
        repo = checkout_on_worker(batch.origin.root)
        _prove(repo, batch)
        python = batch.python and repo.root / batch.python
        if python and not python.exists():
            raise AtlasError(f"there is no {python}.", "Create the project's environment there.")
        budget = max(batch.deadline - time.time(), 0.0)
        request = replace(batch.request, budget=budget, python=str(python) if python else None)
        findings = decide(repo, batch.config, request, batch.plan)
        _prove(repo, batch)
    except AtlasError as error:
        raise AtlasError(f"On worker {socket.gethostname()}, {error.cause}", error.fix) from None
    return findings


def checkout_on_worker(root: Path) -> Repo:
    """This machine's checkout of the one that the asking machine has at `root`."""
    folder = Path(os.environ.get(CHECKOUT_VARIABLE) or root).expanduser()
    if not (folder / ".git").exists():
        raise AtlasError(f"{folder} is no checkout.", _SAME_TREE)
    return Repo.discover(folder)


def _prove(repo: Repo, batch: Batch) -> None:
    here, origin = Origin.of(repo), batch.origin
    if here.atlas != origin.atlas:
        cause = f"Atlas is version {here.atlas}, not {origin.atlas}."
        raise AtlasError(cause, "Install the same version everywhere.")
    # Git hashes a file after converting its line ends, but a mutant's offsets count every byte.
    if here.tree != origin.tree or any(
        (repo.root / path).read_bytes() != source for path, source in batch.plan.sources.items()
    ):
        raise AtlasError(f"{repo.root} does not hold the files that are to be tested.", _SAME_TREE)
