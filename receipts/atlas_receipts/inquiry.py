"""What every claim is given: the change, and the runs that several claims share."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING

from atlas_receipts.claim import ACCEPTED_AS, Claim
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo

if TYPE_CHECKING:
    from atlas_verify.polygraph import Report
    from atlas_verify.suite import Suites
    from atlas_verify.suite.blame import Blame
    from atlas_verify.suite.written import TestEdits, WrittenTest


@dataclass(frozen=True)
class Inquiry:
    """One change under examination. It ends at the working tree of `repo`."""

    repo: Repo
    config: Config
    change: Change
    python: str | None
    """What `--python` named."""
    progress: Progress
    accepted: tuple[str, ...] = ()
    """What `--accept` named."""
    use_cache: bool = True

    def accepting(self, *names: str) -> list[str]:
        """Those of `accepted` that call the change to a symbol of one of these names intended.

        The user may give its whole dotted name, the end of it, or a pattern with `*`.
        """
        return [
            pattern
            for pattern in self.accepted
            if any(fnmatchcase(f".{name}", f"*.{pattern}") for name in names)
        ]

    def accepted_in_vain(self, claims: Iterable[Claim]) -> list[str]:
        """Those of `accepted` that match no difference in these claims, as a misspelt one does."""
        used = {pattern for claim in claims for pattern in claim.facts.get(ACCEPTED_AS, ())}
        return [pattern for pattern in self.accepted if pattern not in used]

    @cached_property
    def polygraph(self) -> "Report":
        """Polygraph's report on the change."""
        from atlas_verify.polygraph import Request, run_polygraph

        request = Request(change=self.change, python=self.python, use_cache=self.use_cache)
        report = run_polygraph(self.repo, self.config, request, self.progress)
        if report.interrupted:
            raise KeyboardInterrupt
        return report

    @cached_property
    def suites(self) -> "Suites":
        """The runs of the projects' tests."""
        from atlas_verify.behavior import recorder_for
        from atlas_verify.suite import Suites

        recorder = recorder_for(self.repo, self.change)
        return Suites(self.repo, self.config, self.change, self.python, self.progress, recorder)

    @cached_property
    def test_edits(self) -> "TestEdits":
        """The tests that the change wrote and deleted."""
        from atlas_verify.suite.written import find_test_edits

        return find_test_edits(self.repo, self.change)

    @property
    def written_tests(self) -> "tuple[WrittenTest, ...]":
        """The tests that the change added, or edited to do something else."""
        return tuple(each for each in self.test_edits.written if each.is_new or each.is_edited)

    @cached_property
    def blame(self) -> "Blame":
        """Which failures are the change's doing."""
        from atlas_verify.suite.blame import Blame

        return Blame(self.suites, self.test_edits.written)
