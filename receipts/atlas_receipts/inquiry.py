"""What every claim is given: the change, and the runs that several claims share."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo

if TYPE_CHECKING:
    from atlas_verify.polygraph import Report


@dataclass(frozen=True)
class Inquiry:
    """One change under examination. It ends at the working tree of `repo`."""

    repo: Repo
    config: Config
    change: Change
    python: str | None
    """What `--python` named."""
    progress: Progress

    @cached_property
    def polygraph(self) -> "Report":
        """Polygraph's report on the change."""
        from atlas_verify.polygraph import Request, run_polygraph

        request = Request(change=self.change, python=self.python)
        report = run_polygraph(self.repo, self.config, request, self.progress)
        if report.interrupted:
            raise KeyboardInterrupt
        return report
