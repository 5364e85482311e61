"""What a flow has changed: its files, its diff and its receipt."""

from collections.abc import Collection

from atlas_receipts import records
from atlas_store import git
from atlas_store.change import store_working_tree
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo
from atlasd.edits.checkpoints import Checkpoints
from atlasd.orchestrate.flows.flow import Flow
from atlasd.orchestrate.flows.store import here


def written_by(repo: Repo, flow: Flow, sessions: Collection[str]) -> list[str]:
    """The files that these sessions of a flow wrote, also before a crash, less what was undone."""
    with open_ledger(repo) as ledger:
        entries = Checkpoints(repo, ledger).entries("turn = ? AND undone_by IS NULL", flow.turn)
    return sorted({entry.path for entry in entries if entry.session in sessions})


def diff_of(repo: Repo, flow: Flow) -> str:
    """The files that the flow wrote, from how they were at its start to how they are now."""
    if not (paths := written_by(repo, here(repo, flow), flow.sessions)):
        return ""
    # No commit holds the tree of a dirty start, so git prunes it after two weeks.
    kept = repo.git("rev-parse", "--quiet", "--verify", f"{flow.tree}^{{tree}}", ok=(0, 1))
    start = flow.tree if kept else flow.base or repo.empty_tree()
    sides = (start, store_working_tree(repo))
    patch = repo.git("diff-tree", "-r", "-p", *git.PLAIN_DIFF, *sides, "--", *paths)
    return patch.decode(errors="replace")


def receipt_of(repo: Repo, flow: Flow) -> records.Record | None:
    """That of the last check, unless a step has edited since."""
    return records.by_id(repo, flow.receipt) if flow.receipt else None
