"""From what commits did to lines, what became of each agent change. There is no I/O here."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from atlas_miners.mainline.landings import Landing, Part
from atlas_miners.mainline.reverts import Revert
from atlas_receipts.trust.credited import Credited
from atlas_receipts.trust.evidence import AgentChange, Later
from atlas_receipts.trust.rules import DAY, Policy
from atlas_receipts.trust.scan import FileFacts

_GRADES = ("recorded", "imported", "declared")


@dataclass(frozen=True)
class History:
    """What is known of a branch. Each mapping is by first-parent commit."""

    row: Sequence[Landing]
    recorded: Mapping[str, Sequence[FileFacts]]
    credited: Mapping[str, Sequence[Credited]]
    reverts: Sequence[Revert]
    passing: Collection[str]
    """The commits that have a passing receipt."""


@dataclass(eq=False)
class _Followed:
    commit: Part
    grades: set[str] = field(default_factory=set)
    agents: set[str] = field(default_factory=set)
    lines: dict[str, int] = field(default_factory=dict)
    """How many lines each recorded edit brought."""
    parts: set[str] = field(default_factory=set)
    """The commits that other tools, or their own words, give to an agent."""
    edits: list[Later] = field(default_factory=list)
    reverts: list[Later] = field(default_factory=list)


def changes_by_scope(history: History, policy: Policy) -> dict[str, list[AgentChange]]:
    """Each scope's agent changes, in the order of the branch."""
    by_commit: dict[str, dict[str, _Followed]] = {}
    by_edit: dict[str, list[_Followed]] = defaultdict(list)
    reverts: dict[str, list[Revert]] = defaultdict(list)
    for revert in history.reverts:
        reverts[revert.commit].append(revert)
    for commit in (landing.commit for landing in history.row):
        files, later = history.recorded.get(commit.id, ()), Later(commit.at, commit.id)
        touched = {each for file in files for edit in file.lost for each in by_edit[edit]}
        undone = {each for each in touched if _undoes(commit, files, each, policy)}
        for revert in reverts[commit.id]:
            named = by_commit.get(revert.reverted, {}).values()
            undone.update(each for each in named if _is_hit(each, revert, touched))
        for each in touched:
            each.edits.append(later)
        for each in undone:
            each.reverts.append(later)
        # A revert may bring back an agent's older lines, which is no new change.
        if not (commit.is_revert or commit.is_reapply):
            by_commit[commit.id] = _changes_in(commit, history, policy)
            for each in by_commit[commit.id].values():
                for edit in each.lines:
                    by_edit[edit].append(each)
    scopes = defaultdict(list)
    for scope, each in (pair for changes in by_commit.values() for pair in changes.items()):
        scopes[scope].append(_settled(each, history.passing, policy))
    return dict(scopes)


def _changes_in(commit: Part, history: History, policy: Policy) -> dict[str, _Followed]:
    changes: dict[str, _Followed] = defaultdict(lambda: _Followed(commit))
    for file in history.recorded.get(commit.id, ()):
        if file.added:
            change = changes[policy.scope_of(file.path)]
            change.grades.add("recorded")
            change.agents.update(file.agents)
            change.lines.update(file.added)
            change.edits += [Later(commit.at, commit.id)] if file.altered else []
    for credited in history.credited.get(commit.id, ()):
        change = changes[policy.scope_of(credited.path)]
        change.grades.add(credited.grade)
        change.agents.add(credited.agent)
        change.parts.add(credited.part)
        # Atlas's own record tells more exactly what was edited.
        change.edits += [credited.edited] if credited.edited and not change.lines else []
    return changes


def _undoes(commit: Part, files: Sequence[FileFacts], change: _Followed, policy: Policy) -> bool:
    """Whether a commit that takes out some of a change's lines reverts it, by word or by deed."""
    if commit.is_revert:
        return True
    # Later on, deleting code without a word of reverting is ordinary upkeep.
    if commit.at - change.commit.at > policy.demotion_days * DAY:
        return False
    lost = {edit: n for file in files if file.restores for edit, n in file.lost.items()}
    return all(lost.get(edit, -1) >= count for edit, count in change.lines.items())


def _is_hit(change: _Followed, revert: Revert, touched: Collection[_Followed]) -> bool:
    """To revert a person's commit of a merged branch leaves the agent's work in it standing."""
    is_whole = revert.reverted in revert.parts
    return is_whole or change in touched or not change.parts.isdisjoint(revert.parts)


def _settled(change: _Followed, passing: Collection[str], policy: Policy) -> AgentChange:
    commit, grade = change.commit, min(change.grades, key=_GRADES.index)

    def first(found: Sequence[Later]) -> Later | None:
        # Committer dates need not rise along a branch.
        return min((each._replace(at=max(each.at, commit.at)) for each in found), default=None)

    return AgentChange(
        commit.id,
        commit.at,
        proven=policy.earns(grade) and commit.id in passing,
        edited=first([e for e in change.edits if e.at - commit.at <= policy.rework_days * DAY]),
        reverted=first(change.reverts),
        evidence=grade,
        agents=tuple(sorted(change.agents)),
        title=commit.title,
        author=commit.email,
    )
