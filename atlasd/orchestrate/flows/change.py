"""What a flow has changed: its files, its diff and its receipt."""

from collections.abc import Collection

from atlas_receipts import records
from atlas_store import git
from atlas_store.change import store_working_tree
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo
from atlasd.edits.checkpoints import Checkpoints, Entry
from atlasd.orchestrate.flows.flow import Flow
from atlasd.orchestrate.flows.store import here


def written_by(repo: Repo, flow: Flow, sessions: Collection[str]) -> list[str]:
    """The files that these sessions of a flow wrote, also before a crash, less what was undone."""
    return sorted({each.path for each in _edits(repo, flow, sessions) if each.undone_by is None})


def is_undone(repo: Repo, flow: Flow) -> bool:
    """Whether `atlas undo` has taken back all that the steps which have ended wrote."""
    edits = _edits(repo, flow, [session for step in flow.ended for session in step.sessions])
    return bool(edits) and all(each.undone_by is not None for each in edits)


def diff_of(repo: Repo, flow: Flow) -> str:
    """The files that the flow wrote, from how they were at its start to how they are now."""
    if not (paths := written_by(repo, here(repo, flow), flow.sessions)):
        return ""
    start = flow.tree if repo.has_tree(flow.tree) else flow.base or repo.empty_tree()
    return diff_since(repo, start, paths)


def diff_since(repo: Repo, tree: str, paths: Collection[str]) -> str:
    """These files, from how a tree has them to how they are now."""
    sides = (tree, store_working_tree(repo))
    patch = repo.git("diff-tree", "-r", "-p", *git.PLAIN_DIFF, *sides, "--", *paths)
    return patch.decode(errors="replace")


def receipt_of(repo: Repo, flow: Flow) -> records.Record | None:
    """That of the last check, unless a step has edited since."""
    return records.by_id(repo, flow.receipt) if flow.receipt else None


def _edits(repo: Repo, flow: Flow, sessions: Collection[str]) -> list[Entry]:
    with open_ledger(repo) as ledger:
        entries = Checkpoints(repo, ledger).entries("turn = ?", flow.turn)
    return [entry for entry in entries if entry.session in sessions]
