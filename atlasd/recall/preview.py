"""What a recall would cover, and what it cannot see. Nothing is run or written."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial

from atlas_miners.provenance.evidence import Explained
from atlas_miners.provenance.sessions import turn_of
from atlas_miners.provenance.shares import surviving_hunks
from atlas_miners.provenance.survey import SurveyedFile, survey
from atlas_receipts.sharing.signers import trusted_signers
from atlas_receipts.trust.rules import Policy
from atlas_store.change import working_tree_id
from atlas_store.config import Config
from atlas_store.database import Database
from atlas_store.errors import UsageError
from atlas_store.ledger import open_ledger
from atlas_store.patterns import covers
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd.recall.campaign import Boundary, Recalled, Selection


@dataclass(frozen=True)
class Preview:
    """The hunks of a selection in one working tree."""

    tree: str
    hunks: tuple[Recalled, ...]
    boundary: Boundary
    writers: tuple[str, ...]
    """Every model and fingerprint with lines in those paths, most lines first."""


def preview(repo: Repo, config: Config, selection: Selection, progress: Progress) -> Preview:
    """Find what is left of the selected work, whichever agent recorded it."""
    _check_paths(repo, selection)
    tree, trusted, policy = working_tree_id(repo), trusted_signers(repo), Policy(**config["trust"])
    with open_ledger(repo) as ledger:
        sieve = _Sieve(ledger, selection, trusted)
        files = sieve.sift(survey(repo, ".", trusted, progress))
        hunks = tuple(
            Recalled(**asdict(hunk), module=policy.scope_of(hunk.path))
            for hunk in surviving_hunks(files, selection.model, trusted)
        )
    writers = tuple(name for name, _ in sieve.writers.most_common())
    return Preview(tree, hunks, Boundary(**sieve.counts), writers)


def _check_paths(repo: Repo, selection: Selection) -> None:
    """A mistyped pattern would look like a clean bill of health."""
    files = repo.files() if selection.paths else []
    for pattern in selection.paths:
        if not any(covers(pattern, path) for path in files):
            fix = "Give a file, a folder or a glob from the repository's root, such as 'src/*.py'."
            raise UsageError(f"--paths {pattern!r} matches no file.", fix)


class _Sieve:
    """Lets through the lines that a selection may hold, and counts those that it cannot judge."""

    def __init__(self, ledger: Database, selection: Selection, trusted: Container[str]) -> None:
        self._selection, self._trusted = selection, trusted
        self._turn_of = cache(partial(turn_of, ledger))
        self.counts: Counter[str] = Counter()
        self.writers: Counter[str] = Counter()

    def sift(self, files: Iterator[SurveyedFile]) -> Iterator[SurveyedFile]:
        patterns = self._selection.paths
        for path, lines in files:
            if not patterns or any(covers(pattern, path) for pattern in patterns):
                kept = [line for line in lines if not line.text.strip() or self._keeps(line)]
                yield SurveyedFile(path, kept)

    def _keeps(self, line: Explained) -> bool:
        self.counts["lines"] += 1
        if line.author is None:
            self.counts["no_provenance"] += 1
            return False
        if line.edit and not line.edit.is_vouched(self._trusted):
            self.counts["untrusted"] += 1
            return False
        model, fingerprint = line.author.model, line.author.fingerprint
        self.writers.update(filter(None, (model, fingerprint)))
        asked = self._selection.model
        if asked == fingerprint or asked.lower() == (model or "").lower():
            answers = [self._is_recent(line), self._has_skill(line)]
        else:
            answers = [False if (fingerprint if asked.startswith("fp-") else model) else None]
        self.counts["unidentified"] += None in answers and False not in answers
        return all(answers)

    def _is_recent(self, line: Explained) -> bool | None:
        if self._selection.since is None:
            return True
        if line.edit:
            return line.edit.recorded_at >= self._selection.since
        return line.commit.authored_at >= self._selection.since if line.commit else None

    def _has_skill(self, line: Explained) -> bool | None:
        if self._selection.skill is None:
            return True
        turn = self._turn_of(line.edit) if line.edit else None
        if turn is None:
            return None
        return self._selection.skill.lower() in (turn.skill or "").lower().split(",")
