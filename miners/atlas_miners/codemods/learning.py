"""From some changed files to a codemod that has passed the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from atlas_miners.codemods.clusters import MIN_EDITS, Cluster, clusters_in, why_no_pattern
from atlas_miners.codemods.codemod import Codemod, Example, RejectedError
from atlas_miners.codemods.edits import Edit, Revision, edits_in
from atlas_miners.codemods.examples import example_of
from atlas_miners.codemods.gate import Checker, Passed, check_examples, pass_gate
from atlas_miners.codemods.review import Reviewer
from atlas_miners.codemods.sweep import Sources
from atlas_miners.codemods.synthesis import Synthesis, synthesise
from atlas_miners.lines import bare
from atlas_store.progress import Progress, silent

EXAMPLES_KEPT = 5
_MAX_PROPOSED_FROM = 12
_MAX_CLUSTERS_TRIED = 4

Proposer = Callable[[str, Sequence[Example], str], Codemod | None]
"""Given a name, the exemplars and why synthesis failed, offers rules. Its examples are ignored."""


@dataclass(frozen=True)
class Learned:
    """A codemod, and what it was learned from."""

    passed: Passed
    exemplars: tuple[Edit, ...]
    respaced: tuple[Edit, ...] = ()
    unrelated: tuple[str, ...] = ()
    """The `PATH:LINE` of each edit that is no part of the pattern."""


def edits_among(revisions: Sequence[Revision], progress: Progress = silent) -> list[Edit]:
    """The edits of several files."""
    edits: list[Edit] = []
    for done, revision in enumerate(revisions):
        progress("Reading edits", done, len(revisions))
        edits += edits_in(revision)
    return edits


def learn(
    name: str,
    edits: Sequence[Edit],
    sources: Sources,
    reviewer: Reviewer,
    checker: Checker,
    proposer: Proposer | None = None,
) -> Learned:
    """Compile the pattern that explains most of the edits. Raises `RejectedError`."""
    try:
        cluster, synthesis = _best(name, edits, sources)
    except RejectedError as error:
        exemplars = whole_edits(edits)
        if proposer is None or not MIN_EDITS <= len(exemplars) <= _MAX_PROPOSED_FROM:
            raise
        examples = tuple(map(example_of, exemplars))
        if (proposed := proposer(name, examples, str(error))) is None:
            raise
        proposed = replace(proposed, name=name, examples=examples)
        passed = pass_gate(proposed, sources, reviewer, checker)
        return Learned(passed, tuple(exemplars))
    codemod = replace(synthesis.codemod, examples=_varied(synthesis.codemod.examples))
    passed = pass_gate(codemod, sources, reviewer, checker)
    # A review may have narrowed the rule, and not every exemplar is kept as an example.
    if passed.codemod.rules != codemod.rules:
        check_examples(replace(passed.codemod, examples=synthesis.codemod.examples))
    exemplars = [edit for edit in cluster.edits if edit not in synthesis.respaced]
    unrelated = dict.fromkeys(edit.place for edit in _left_over(cluster, edits))
    return Learned(passed, tuple(exemplars), synthesis.respaced, tuple(unrelated))


def _best(name: str, edits: Sequence[Edit], sources: Sources) -> tuple[Cluster, Synthesis]:
    clusters = clusters_in(edits)
    if not clusters:
        raise RejectedError(why_no_pattern(edits))
    # Those that explain as much are the same edits with more code around them.
    rivals = [each for each in clusters if len(each.explained) == len(clusters[0].explained)]
    failures = []
    for cluster in rivals[:_MAX_CLUSTERS_TRIED]:
        try:
            _refuse_half_an_edit(cluster, edits)
            synthesis = synthesise(name, cluster, sources)
            check_examples(synthesis.codemod)
            return cluster, synthesis
        except RejectedError as error:
            failures.append(error)
    raise failures[0]


def _left_over(cluster: Cluster, edits: Sequence[Edit]) -> list[Edit]:
    explained = cluster.explained
    inside = {(edit.revision, edit.before.start) for edit in cluster.edits}
    smallest = (edit for edit in edits if not edit.parts and edit not in explained)
    return [edit for edit in smallest if (edit.revision, edit.before.start) not in inside]


def _refuse_half_an_edit(cluster: Cluster, edits: Sequence[Edit]) -> None:
    """If the pattern never comes alone, the rest may be what makes it right."""
    others = {
        (edit.revision, edit.line)
        for edit in _left_over(cluster, edits)
        if bare(edit.before.text.encode()) != bare(edit.after.text.encode())
    }
    if all((edit.revision, edit.line) in others for edit in cluster.edits):
        first = cluster.edits[0]
        raise RejectedError(
            f"the edits share `{first.shape}`, but each also changes something else on its line, "
            f"as at {first.place}: the rule would make half an edit"
        )


def whole_edits(edits: Sequence[Edit]) -> list[Edit]:
    """For each changed statement, the smallest edit that holds all of its changes."""
    taken: set[Edit] = set()
    whole = []
    for edit in sorted(edits, key=lambda edit: (-len(edit.smallest), len(edit.before.text))):
        if edit.before.raw and taken.isdisjoint(edit.smallest):
            whole.append(edit)
            taken.update(edit.smallest)
    return whole


def _varied(examples: Sequence[Example]) -> tuple[Example, ...]:
    """A few short ones, from as many files as possible."""
    shortest = sorted(examples, key=lambda example: len(example.before))
    by_file = {example.place.rpartition(":")[0]: example for example in shortest[::-1]}
    chosen = dict.fromkeys([*sorted(by_file.values(), key=shortest.index), *shortest])
    return tuple(each for each in examples if each in list(chosen)[:EXAMPLES_KEPT])
