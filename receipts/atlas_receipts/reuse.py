"""Keeping a claim for as long as nothing that it depends on has changed."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from atlas_receipts.claim import REUSED, Claim, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store import objects
from atlas_store.errors import AtlasError
from atlas_store.repo import PROJECT_FOLDER
from atlas_verify.conditions import conditions, installed_with, program_stamp, stamp
from atlas_verify.projects import interpreter, load_projects

_KIND = "claims-1"
_SECTIONS = ("receipts", "benchmarks")


class Reuse:
    """The claims that were checked on the same change, under the same conditions."""

    def __init__(self, inquiry: Inquiry, version: str) -> None:
        self._inquiry, self._version = inquiry, version

    def recall(self, name: str) -> Claim | None:
        """The claim as it came out before, marked as reused."""
        if not self._inquiry.use_cache:
            return None
        kept = objects.load(self._inquiry.repo, _KIND, f"{name} {self._key}")
        with suppress(ValueError, KeyError, TypeError):
            return Claim.from_json(json.loads(kept or ""))
        return None

    def remember(self, claim: Claim) -> None:
        """Keep a claim, unless its cause may pass by itself, as a service that was down does."""
        if claim.status is Status.FAIL or (claim.status is Status.SKIPPED and claim.is_doubtful):
            return
        if not claim.facts:
            return  # Nothing was run, and the reason may rest on what the key leaves out.
        checked = datetime.now(UTC).isoformat(timespec="seconds")
        kept = replace(claim, facts={REUSED: checked, **claim.facts}).to_json()
        with suppress(OSError):
            key = f"{claim.name} {self._key}"
            objects.save(self._inquiry.repo, _KIND, key, json.dumps(kept).encode())

    @cached_property
    def _key(self) -> str:
        inquiry = self._inquiry
        repo, config = inquiry.repo, inquiry.config
        parts: list[object] = [self._version, inquiry.change.base, inquiry.change.tree]
        parts += [inquiry.accepted, *(config[section] for section in _SECTIONS)]
        # Untracked files there are no part of the tree, and yet a command may run one.
        own = (path for path in repo.files() if path.startswith(f"{PROJECT_FOLDER}/"))
        parts += [(path, stamp(f"{repo.root}/{path}")) for path in own]
        for project in load_projects(repo, config):
            parts += [project.path, [(c, program_stamp(c)) for c in project.commands.values()]]
            if project.language == "python":
                with suppress(AtlasError):  # The claims that need it will say so.
                    parts.append(installed_with(interpreter(repo, project, inquiry.python)))
        return json.dumps([parts, conditions(repo, config)], sort_keys=True)
