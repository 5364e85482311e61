"""Taking a codemod through the gate, and keeping what comes of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from atlas_miners.codemods.codemod import METAVARIABLE, Codemod, RejectedError
from atlas_miners.codemods.edits import Edit
from atlas_miners.codemods.gate import Passed, pass_gate
from atlas_miners.codemods.learning import Learned, Proposer, learn
from atlas_miners.codemods.review import Kind, Reviewer, UndecidedError
from atlas_miners.codemods.rule_file import digest_of, dumped, names_in, path_of
from atlas_miners.codemods.states import NO_FILE, State, Status, record_state
from atlas_miners.codemods.sweep import Sources
from atlas_store.files import write_atomically
from atlas_store.words import counted
from atlasd.codemods.checks import ConfiguredChecks
from atlasd.codemods.shelf import Shelved

_UNNAMED = "unnamed"
_NAME_WORDS = 3


@dataclass(frozen=True)
class Outcome:
    """What the gate made of a codemod."""

    state: State
    passed: Passed | None = None
    learned: Learned | None = None


def compile_edits(
    name: str | None,
    edits: Sequence[Edit],
    sources: Sources,
    reviewer: Reviewer,
    proposer: Proposer | None = None,
) -> Outcome:
    """Learn a codemod and write its file. Without a name, it gets a free one from its words.

    If the reviewer is undecided, the file is written and waits.
    """
    repo, seen = sources.repo, list[Codemod]()

    def noting(codemod: Codemod, kind: Kind) -> bool:
        seen.append(codemod)
        return reviewer(codemod, kind)

    def keep(codemod: Codemod, status: Status, reason: str) -> State:
        named = replace(codemod, name=name or _free_name(codemod, names_in(repo)))
        return _keep(sources, named, status, reason)

    checks = ConfiguredChecks(repo, sources.config, sources.progress)
    try:
        learned = learn(name or _UNNAMED, edits, sources, noting, checks, proposer)
    except RejectedError as error:
        return Outcome(record_state(repo, name or _UNNAMED, NO_FILE, Status.REJECTED, str(error)))
    except UndecidedError as error:
        return Outcome(keep(seen[-1], Status.WAITING, str(error)))
    reason = f"it replays {counted(len(learned.exemplars), 'edit')} byte for byte"
    return Outcome(keep(learned.passed.codemod, Status.ACTIVE, reason), learned.passed, learned)


def review_again(shelved: Shelved, sources: Sources, reviewer: Reviewer) -> Outcome:
    """Take a codemod's file through the gate. It is rewritten only if the review narrows it."""
    repo, codemod = sources.repo, shelved.codemod

    def decide(status: Status, reason: str) -> State:
        return record_state(repo, codemod.name, shelved.digest, status, reason)

    checks = ConfiguredChecks(repo, sources.config, sources.progress)
    try:
        passed = pass_gate(codemod, sources, reviewer, checks)
    except RejectedError as error:
        return Outcome(decide(Status.REJECTED, str(error)))
    except UndecidedError as error:
        return Outcome(decide(Status.WAITING, str(error)))
    reason = f"it replays {counted(len(codemod.examples), 'example')} byte for byte"
    if passed.codemod == codemod:
        return Outcome(decide(Status.ACTIVE, reason), passed)
    return Outcome(_keep(sources, passed.codemod, Status.ACTIVE, reason), passed)


def _keep(sources: Sources, codemod: Codemod, status: Status, reason: str) -> State:
    content = dumped(codemod)
    write_atomically(path_of(sources.repo, codemod.name), content)
    return record_state(sources.repo, codemod.name, digest_of(content), status, reason)


def _free_name(codemod: Codemod, taken: Sequence[str]) -> str:
    """As in `use-assert-in`."""
    code = METAVARIABLE.sub(" ", codemod.rules[0].fix or " ".join(codemod.rules[0].patterns))
    words = [word.lower()[:16] for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", code)][-_NAME_WORDS:]
    stem = "-".join(["use" if codemod.rules[0].fix else "drop", *words]) if words else "codemod"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)
