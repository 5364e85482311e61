"""What each run of a codemod changed, and suspending the codemod when a commit takes that back."""

import hashlib
import os
import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from atlas_miners import patches
from atlas_miners.codemods.states import Status, record_state
from atlas_miners.codemods.sweep import FilePlan
from atlas_miners.provenance.marks import Mark, length, marks_of, pack, unpack
from atlas_miners.provenance.recording import CODEMOD_TOOL
from atlas_store import objects
from atlas_store.branches import default_branch
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo

TOOL = CODEMOD_TOOL
"""The tool of the edits that a codemod makes."""
RUNS_WATCHED = 20
COMMITS_WATCHED = 1_000
_SHORTEST_TELLING_LINE = 4
_SEEN = "codemod-watch-v1"


@dataclass(frozen=True)
class _Lines:
    """What a run did to one file."""

    wrote: frozenset[Mark]
    took: frozenset[Mark]

    def are_put_back(self, hunk: patches.Hunk, *, says_revert: bool) -> bool:
        is_gone = not self.wrote.isdisjoint(_telling(b"\n".join(hunk.removed)))
        is_back = not self.took.isdisjoint(_telling(b"\n".join(hunk.added)))
        if self.wrote and self.took:
            return is_gone and is_back
        # To add a line, or to delete one, is everyday work unless the commit says otherwise.
        return says_revert and (is_gone or is_back)


def note_run(repo: Repo, name: str, plans: Sequence[FilePlan]) -> None:
    """Keep the lines that a codemod has just rewritten."""
    run, now, head, rows = secrets.token_hex(8), time.time(), repo.head(), []
    for plan in plans:
        sites = [site for site in plan.sites if not site.problem]
        old = _telling("\n".join(site.before for site in sites).encode())
        new = _telling("\n".join(site.after for site in sites).encode())
        rows.append(
            (name, run, os.fsencode(plan.path), now, head, pack(new - old), pack(old - new))
        )
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute_many("INSERT INTO codemod_runs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def suspend_if_reverted(repo: Repo, name: str, digest: str) -> None:
    """Look for a new revert on HEAD and on the default branch. It is quick until they move."""
    if not (runs := _latest_runs(repo, name)):
        return
    branch = default_branch(repo)
    tips = sorted(filter(None, {repo.head(), branch.tip if branch else None}))
    seen = (objects.load(repo, _SEEN, name) or b"").decode().split()
    if seen == tips:
        return
    for (run, head), files in runs.items():
        older = [f"^{commit}" for commit in (head, *seen) if commit]
        for commit, key, path in _reverts(repo, [*tips, *older], files):
            reason = f"commit {commit[:10]} reverted its change to {path}"
            _suspend(repo, name, digest, (run, key), reason)
    objects.save(repo, _SEEN, name, " ".join(tips).encode())


def _latest_runs(repo: Repo, name: str) -> dict[tuple[str, str | None], dict[str, _Lines]]:
    runs: dict[tuple[str, str | None], dict[str, _Lines]] = defaultdict(dict)
    if has_ledger(repo):
        with open_ledger(repo) as ledger:
            for run, head, path, *lines in ledger.each(
                "SELECT id, head, path, wrote, took FROM codemod_runs WHERE name = ?1 AND id IN "
                "(SELECT id FROM codemod_runs WHERE name = ?1 GROUP BY id "
                "ORDER BY max(ran_at) DESC LIMIT ?2)",
                (name, RUNS_WATCHED),
            ):
                runs[run, head][os.fsdecode(path)] = _Lines(*map(frozenset, map(unpack, lines)))
    return runs


def _reverts(
    repo: Repo, revisions: Iterable[str], files: Mapping[str, _Lines]
) -> Iterator[tuple[str, str, str]]:
    """Each commit that puts back some of the lines, with its key and the first such path."""
    asked = "\n".join([*revisions, "--", *(path for path in files if "\n" not in path), ""])
    options = (*patches.OPTIONS, "--no-merges", "--full-history", "--no-notes")
    limits = (f"-{COMMITS_WATCHED}", "--ignore-missing", "--stdin")
    log = repo.git("log", "--format=%x00%H %at %s", *options, *limits, stdin=os.fsencode(asked))
    for entry in (b"\n" + log).split(b"\n\0")[1:]:
        header, _, diff = entry.partition(b"\n")
        commit, _, said = header.partition(b" ")
        says_revert = b"revert" in said.lower()
        for file in patches.parse_patch(diff.lstrip(b"\n")):
            lines = files.get(file.old_path or "")
            if lines and any(lines.are_put_back(h, says_revert=says_revert) for h in file.hunks):
                yield commit.decode(), hashlib.sha256(said).hexdigest()[:16], file.path
                break


def _suspend(repo: Repo, name: str, digest: str, revert: tuple[str, str], reason: str) -> None:
    with open_ledger(repo) as ledger:
        if not ledger.value("SELECT 1 FROM codemod_reverts WHERE run = ? AND revert = ?", revert):
            # In this order, a run that is cut short suspends twice, and never not at all.
            plain = reason.encode(errors="replace").decode()
            record_state(repo, name, digest, Status.SUSPENDED, plain)
            ledger.execute("INSERT OR IGNORE INTO codemod_reverts VALUES (?, ?)", revert)


def _telling(code: bytes) -> set[Mark]:
    return {line for line in marks_of(code) if length(line) >= _SHORTEST_TELLING_LINE}
