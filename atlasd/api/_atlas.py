"""`Atlas`. Each method imports what it needs, so that importing the package costs little."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from atlas_store.repo import Repo
from atlasd.api._answers import (
    Attribution,
    Found,
    Hit,
    Impact,
    Landmine,
    PolygraphReport,
    Receipt,
    Relative,
    Reversal,
    Trust,
)
from atlasd.api._asking import Answer, Approve, Autonomy, Keep, Kind, Limits, Mode, Terms
from atlasd.api._errors import require, require_choice, translated
from atlasd.api._run import Run

_MAX_LIMIT = 1000
_MAX_SECONDS = 604_800
StrPath = str | os.PathLike[str]


class Atlas:
    """One worktree. It keeps nothing open, and each call reads the config and the files anew.

    Every path that a method takes is absolute or from the root, never from the current folder.
    """

    def __init__(self, path: StrPath = ".", *, python: StrPath | None = None) -> None:
        """`path` is any folder of the worktree. `python` runs the project's tests."""
        require(os.path.isdir(path), "path", path, "a folder of a git repository")
        with translated():
            self._repo = Repo.discover(Path(path).absolute())
        self._python = None if python is None else os.fspath(python)
        if self._python and os.sep in self._python:
            self._python = str(self.root / self._python)

    @property
    def root(self) -> Path:
        """The top folder of the worktree."""
        return self._repo.root

    def search(self, query: str, *, limit: int = 10) -> Found[Hit]:
        """Find code by name or by what it does, best first."""
        from atlasd.api import _queries

        _check_limit(limit)
        return _queries.search(self._repo, query, limit)

    def related(self, path: StrPath, *, limit: int = 10) -> Found[Relative]:
        """The files that tend to change with a file, likeliest first."""
        from atlasd.api import _queries

        _check_limit(limit)
        return _queries.related(self._repo, self._relative(path), limit)

    def impact(
        self, path: StrPath | None = None, *, line: int | None = None, base: str | None = None
    ) -> Impact:
        """The callers and tests of a line's symbol, of a file, or else of the change."""
        from atlasd.api import _queries

        require(path is None or base is None, "base", base, "either a path or a base")
        require(path is not None or line is None, "line", line, "a path too")
        return _queries.impact(self._repo, None if path is None else self._place(path, line), base)

    def scars(self, path: StrPath = ".") -> Found[Landmine]:
        """The landmines in a file or folder, riskiest first."""
        from atlasd.api import _queries

        require(os.path.lexists(self.root / path), "path", path, "a file or folder that exists")
        return _queries.scars(self._repo, self._relative(path))

    def sentinel(self, revision: str | None = None) -> Found[Reversal]:
        """Where the staged change, or a commit, undoes a colleague's recent work."""
        from atlasd.api import _queries

        return _queries.sentinel(self._repo, revision)

    def why(self, path: StrPath, *, line: int | None = None) -> Found[Attribution]:
        """Who wrote a line, or each line of a file."""
        from atlasd.api import _queries

        return _queries.why(self._repo, self._place(path, line))

    def trust(self, path: StrPath) -> Trust:
        """The tier of a file or folder."""
        from atlasd.api import _queries

        return _queries.trust(self._repo, self._relative(path))

    def polygraph(
        self, *paths: StrPath, base: str | None = None, seconds: float | None = None
    ) -> PolygraphReport:
        """Would the tests notice a bug in these files, or else in the change?"""
        from atlasd.api import _proofs

        require(not (paths and base), "base", base, "either paths or a base")
        is_time = seconds is None or 0 < seconds <= _MAX_SECONDS
        require(is_time, "seconds", seconds, f"more than 0, and at most {_MAX_SECONDS:,}")
        whole = tuple(map(self._relative, paths))
        return _proofs.polygraph(self._repo, whole, base, seconds, self._python)

    def receipt(self, *, base: str | None = None, only: Sequence[str] = ()) -> Receipt:
        """Check the change, or `only` some claims about it, and sign what was found."""
        from atlasd.api import _proofs

        return _proofs.receipt(self._repo, base, only, self._python)

    def run(
        self,
        prompt: str,
        *,
        session: str | None = None,
        commit: bool = False,
        mode: Mode | None = None,
        limits: Limits | None = None,
        approve: Approve | None = None,
        answer: Answer | None = None,
    ) -> Run:
        """Let the agent do a task, in a new session or an earlier one, and verify its change."""
        from atlasd.api import _running

        terms = Terms(mode, limits or Limits(), approve, answer, self._python)
        return _running.run(self._repo, prompt, session, commit, terms)

    def flow(
        self,
        request: str,
        *,
        kind: Kind | None = None,
        autonomy: Autonomy = "gates",
        gate: Keep | None = None,
        mode: Mode | None = None,
        limits: Limits | None = None,
        approve: Approve | None = None,
        answer: Answer | None = None,
    ) -> Run:
        """Take a request through the workflow of its kind, which is inferred if none is given."""
        from atlasd.api import _running

        require_choice("kind", kind, (None, *get_args(Kind)))
        require_choice("autonomy", autonomy, get_args(Autonomy))
        terms = Terms(mode, limits or Limits(), approve, answer, self._python, gate)
        return _running.flow(self._repo, request, kind, autonomy, terms)

    def resume_flow(
        self,
        flow: str,
        *,
        feedback: str = "",
        gate: Keep | None = None,
        mode: Mode | None = None,
        limits: Limits | None = None,
        approve: Approve | None = None,
        answer: Answer | None = None,
    ) -> Run:
        """Go on with a flow. One that waits at a gate is approved, unless there is `feedback`."""
        from atlasd.api import _running

        terms = Terms(mode, limits or Limits(), approve, answer, self._python, gate)
        return _running.resumed_flow(self._repo, flow, feedback, terms)

    def _relative(self, path: StrPath) -> str:
        with translated():
            return self._repo.relative(self.root / path)

    def _place(self, path: StrPath, line: int | None) -> str:
        require(line is None or line >= 1, "line", line, "a number from 1")
        return f"{self.root / path}{'' if line is None else f':{line}'}"


def _check_limit(limit: int) -> None:
    require(1 <= limit <= _MAX_LIMIT, "limit", limit, f"1 to {_MAX_LIMIT:,}")
