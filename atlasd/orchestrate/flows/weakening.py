"""What a flow's steps did to the tests that they found.

A receipt compares with the last commit, so it cannot see that one step took out a test that
another wrote. Here each step is compared with the files as it found them.
"""

from dataclasses import dataclass

from atlas_receipts.claim import Finding
from atlas_receipts.claims.tests_added import weakened_in
from atlas_store.change import commit_change, store_working_tree
from atlas_store.repo import Repo
from atlas_verify.suite.written import Placed, find_test_edits
from atlasd.orchestrate.flows.change import diff_since, written_by
from atlasd.orchestrate.flows.flow import Flow, Step


@dataclass(frozen=True)
class Altered:
    """The tests that a step found, and that are not now as they were."""

    weakened: tuple[Finding, ...] = ()
    """Deleted, skipped, or with fewer assertions."""
    names: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Both also of tests that only do something else now, which may well be right."""


def tree_for(repo: Repo, flow: Flow, step: Step) -> str:
    """Whoever writes the tests may replace those of a developer, but not the project's."""
    return store_working_tree(repo) if step.agent in flow.developers else flow.tree


def altered_by(repo: Repo, flow: Flow, step: Step) -> Altered:
    """A test that has been put back, by anyone, no longer counts."""
    paths = written_by(repo, flow, step.sessions) if step.tree else []
    if not (step.tree and paths and repo.has_tree(step.tree)):
        return Altered()
    edits = find_test_edits(repo, commit_change(repo, store_working_tree(repo), step.tree))
    weakened = tuple(each for each in weakened_in(edits) if each.path in paths)
    edited = [each for each in edits.written if each.is_edited and not each.gained_cases]
    placed = [*(Placed(each.path, each.test) for each in edited), *edits.deleted]
    own = [(each.test.name, each.path) for each in placed if each.path in paths]
    files = {path for _, path in own} | {str(each.path) for each in weakened}
    return Altered(weakened, tuple(name for name, _ in own), tuple(sorted(files)))


def weakened_by(repo: Repo, flow: Flow) -> list[Finding]:
    """By any step, each once."""
    found = (each for step in flow.ended for each in altered_by(repo, flow, step).weakened)
    return list({(each.path, each.message): each for each in found}.values())


def hidden_edits(repo: Repo, flow: Flow) -> str:
    """The patches to tests that the flow's own diff cannot show, as it starts before them."""
    later = [step for step in flow.ended if step.tree != flow.tree]
    altered = ((str(step.tree), altered_by(repo, flow, step).paths) for step in later)
    return "\n".join(dict.fromkeys(diff_since(repo, *each) for each in altered if each[1]))
