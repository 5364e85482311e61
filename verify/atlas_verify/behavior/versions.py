"""The base and the change, each served from a scratch copy and a sandbox of its own."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atlas_miners.roles import is_test
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.repo import Repo
from atlas_verify.base_copy import revert_to_base
from atlas_verify.behavior.outcomes import Outcome
from atlas_verify.behavior.recordings import WORKER
from atlas_verify.behavior.worker.terms import Term
from atlas_verify.projects import Project
from atlas_verify.sandbox import Sandbox
from atlas_verify.sandbox.processes import Worker
from atlas_verify.scratch import scratch_copy

_MAX_ANSWER_BYTES = 20_000_000
# Sets of strings then have one order in both versions.
_ENVIRONMENT = {"PYTHONHASHSEED": "0"}


class VersionGoneError(Exception):
    """A version's process has ended, or has been stopped."""


@dataclass(frozen=True)
class Stage:
    """Where the functions of one project run."""

    repo: Repo
    config: Config
    change: Change
    project: Project
    python: Path


@dataclass(frozen=True)
class Version:
    """The line to one server."""

    worker: Worker
    caveat: str | None

    def send(self, message: object) -> None:
        """Send without waiting, so that the other version can work at the same time."""
        assert self.worker.process.stdin
        try:
            self.worker.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.worker.process.stdin.flush()
        except OSError:
            raise VersionGoneError from None

    def answers(self) -> list[Any]:
        """All that is said to the last request."""
        assert self.worker.process.stdout
        found = []
        try:
            while (line := self.worker.process.stdout.readline(_MAX_ANSWER_BYTES)) != b"\n":
                found.append(json.loads(line))
        except ValueError:
            raise VersionGoneError from None
        return found

    def ask(self, action: str, **arguments: object) -> list[Any]:
        """Send a request and wait for its answers."""
        self.send([action, arguments])
        return self.answers()


@dataclass(frozen=True)
class Versions:
    """Both servers."""

    old: Version
    new: Version

    def prepare(
        self, pickles: Mapping[str, str], modules: Sequence[str], old_paths: Mapping[str, str]
    ) -> None:
        """Hand over recorded objects, and the files to watch: by path, each one's in the base."""
        old_files = {old_path: path for path, old_path in old_paths.items()}
        for version, files in ((self.old, old_files), (self.new, {p: p for p in old_paths})):
            version.send(["prepare", {"pickles": pickles, "modules": modules, "files": files}])
        self.old.answers()
        self.new.answers()

    def perform(self, scripts: Sequence[Term], seconds: float) -> list[tuple[Outcome, Outcome]]:
        """The old and new outcomes of the scripts, up to the first that hangs in either."""
        for version in (self.old, self.new):
            version.send(["perform", {"scripts": scripts, "seconds": seconds}])
        old, new = (map(Outcome.from_json, version.answers()) for version in (self.old, self.new))
        return list(zip(old, new, strict=False))


@contextmanager
def both_versions(stage: Stage, search_path: Sequence[str], seconds: float) -> Iterator[Versions]:
    """Start the servers. After `seconds` they are stopped, whatever they are doing."""
    with (
        _serving(stage, search_path, seconds, is_old=True) as old,
        _serving(stage, search_path, seconds, is_old=False) as new,
    ):
        yield Versions(old, new)


@contextmanager
def _serving(
    stage: Stage, search_path: Sequence[str], seconds: float, *, is_old: bool
) -> Iterator[Version]:
    repo, config, python = stage.repo, stage.config, stage.python
    with scratch_copy(repo, config) as copy:
        if is_old:
            # The recorded objects may be of classes that the change's tests define.
            revert_to_base(copy, repo, stage.change, keep=is_test)
        box = Sandbox.create(repo, config, programs=[python], readable=[WORKER], copy=copy)
        root, folder = box.inside(copy.root), copy.root / stage.project.path
        folder.mkdir(parents=True, exist_ok=True)
        with box.start([python, WORKER / "__main__.py"], cwd=folder, env=_ENVIRONMENT) as worker:
            version = Version(worker, box.caveat)
            entries = [str(root / entry) for entry in search_path]
            version.send({"root": str(root), "search_path": entries, "confined": box.confined})
            alarm = threading.Timer(seconds, worker.stop)
            alarm.start()
            try:
                yield version
            finally:
                alarm.cancel()
