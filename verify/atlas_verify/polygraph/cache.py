"""Outcomes from earlier runs, kept under everything that they depend on.

Any test can come to depend on any file, so the key holds the whole working tree: a new test, a
weakened one and a changed data file are all seen. What git does not know, such as installed
packages and ignored files, is checked by size and time of change.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from atlas_store import objects
from atlas_store.change import working_tree_id
from atlas_store.config import Config
from atlas_store.repo import Repo
from atlas_verify.conditions import LITTER, conditions, entries, stamp
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline, Findings, Outcome, Status
from atlas_verify.polygraph.report import baseline_from_json
from atlas_verify.polygraph.runner import Assignment

_KIND = "polygraph-1"
_ENGINE = Path(__file__).parent


class Cache:
    """The cache as it applies to the working tree now."""

    def __init__(self, repo: Repo, config: Config, tree: str | None) -> None:
        self._repo = repo
        self._tree = tree or working_tree_id(repo)
        engine = [stamp(name) for name in entries(str(_ENGINE))]
        self._context = [self._tree, engine, conditions(repo, config)]

    def recall(self, job: Assignment) -> Findings:
        """What is known of an assignment's mutants."""
        entry = self._load(job)
        outcomes = tuple(
            Outcome(mutant, Status(kept[0]), kept[1], tuple(kept[2]), *kept[3:])
            for mutant in job.mutants
            if (kept := entry["outcomes"].get(_name(mutant)))
        )
        return Findings((baseline_from_json(entry["baseline"]),) if outcomes else (), outcomes)

    def remember(
        self,
        job: Assignment,
        baseline: Baseline,
        outcomes: Sequence[Outcome],
        inputs: Iterable[str],
    ) -> None:
        """Add to what is known, unless the user has edited the tree in the meantime."""
        decided = [o for o in outcomes if o.status is not Status.NOT_RUN or not o.viable]
        if not decided or working_tree_id(self._repo) != self._tree:
            return
        entry = self._load(job)
        flaky = {test.id for test in baseline.red if test.flaky}
        tracked = {f"{self._repo.root}/{path}" for path in self._repo.files()}
        watched = {name for name in inputs if self._is_input(name)} - tracked
        entry = {
            "baseline": asdict(baseline),
            "inputs": entry["inputs"] | {name: stamp(name) for name in watched},
            "outcomes": {name: o for name, o in entry["outcomes"].items() if o[1] not in flaky}
            | {
                _name(o.mutant): (o.status, o.killed_by, o.tests, o.tests_run, o.reason, o.viable)
                for o in decided
            },
        }
        with suppress(OSError):  # A full or read-only disk costs the next run time, not this one.
            objects.save(self._repo, _KIND, self._key(job), json.dumps(entry).encode())

    def _is_input(self, name: str) -> bool:
        """Folders of the worktree are left to git, as any run of the tests changes their times."""
        is_ours = f"{name}/".startswith(f"{self._repo.root}/") and "-packages" not in name
        is_litter = not LITTER.isdisjoint(name.split("/")[-2:])
        return not is_litter and (os.path.isfile(name) or (not is_ours and "-packages" in name))

    def _load(self, job: Assignment) -> dict[str, Any]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            entry: dict[str, Any] = json.loads(
                objects.load(self._repo, _KIND, self._key(job)) or ""
            )
            if all(stamp(name) == kept for name, kept in entry["inputs"].items()):
                return entry
        return {"inputs": {}, "outcomes": {}}

    def _key(self, job: Assignment) -> str:
        python = job.python and (str(job.python), stamp(str(job.python)))
        project = (job.project.path, job.project.language, dict(job.project.commands))
        return json.dumps([self._context, project, python, job.timeout_factor], sort_keys=True)


def _name(mutant: Mutant) -> str:
    edit = hashlib.sha256(mutant.replacement).hexdigest()[:16]
    return f"{mutant.path}:{mutant.start}:{mutant.end}:{edit}"
