"""Stored commits as a user sees them, and finding them by their messages."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nlargest

from atlas_miners.history.freshness import History
from atlas_miners.history.log import Change, Status
from atlas_store.git import OFFLINE

MAX_SEARCH_WORDS = 64

_COMMIT = """
SELECT id, hash, parents, author_name, author_email, authored_at, committed_at, message
FROM commits WHERE id = ?
"""
_CHANGES = """
SELECT new.path, status, old.path FROM changes
JOIN history_paths AS new ON new.id = path_id LEFT JOIN history_paths AS old ON old.id = old_path_id
WHERE commit_id = ? ORDER BY new.path
"""
# BM25 is not used: its statistics would count the commits of other branches until they are pruned.
_MATCHING = """
SELECT commit_id, position FROM commit_words (?)
CROSS JOIN lineage ON commit_id = commit_words.rowid WHERE worktree = ?
"""
_SHAPE = "SELECT instr(parents, ' '), length(message) FROM commits WHERE id = ?"
_HALVING_LENGTH = 2000
_SUBJECT_BONUS = 0.5
_MERGE_SHARE = 0.8
_RERANKED = 200


@dataclass(frozen=True)
class Commit:
    """A commit, with its author as .mailmap has them today. Dates are seconds since 1970."""

    hash: str
    parents: tuple[str, ...]
    author_name: str
    author_email: str
    authored_at: int
    committed_at: int
    message: str
    changes: tuple[Change, ...]
    """Empty for a merge, and where the clone lacks what it takes to tell."""

    @property
    def subject(self) -> str:
        """The first line of the message."""
        return self.message.partition("\n")[0]


def load_commits(history: History, ids: Iterable[int]) -> list[Commit]:
    """The commits with these values of `commits.id`, in the same order."""
    rows = [row for each in ids for row in history.db.rows(_COMMIT, (each,))]
    mapped = through_mailmap(history, {(row[3], row[4]) for row in rows})
    commits = []
    for commit_id, commit, parents, name, email, authored_at, committed_at, message in rows:
        changes = tuple(
            Change(path, Status(status), old_path)
            for path, status, old_path in history.db.rows(_CHANGES, (commit_id,))
        )
        name, email = mapped[name, email]
        dates = (authored_at, committed_at)
        commits.append(
            Commit(commit, tuple(parents.split()), name, email, *dates, message, changes)
        )
    return commits


def search_commits(history: History, text: str, limit: int) -> list[Commit]:
    """The commits of this worktree whose messages best match some text, which is only text.

    Rare words count most, and more so in the subject or as the whole phrase. Of equals, the
    shorter message leads, and then the later commit.
    """
    words = re.findall(r"[^\W_]+", text.lower())[:MAX_SEARCH_WORDS]
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for term in dict.fromkeys([*words, " ".join(words)] if words else []):
        anywhere = history.db.rows(_MATCHING, (f'"{term}"', history.worktree))
        rarity = math.log(1 + history.length / (len(anywhere) or 1))
        for match in anywhere:
            scores[match] += rarity
        for match in history.db.rows(_MATCHING, (f'subject: "{term}"', history.worktree)):
            scores[match] += rarity * _SUBJECT_BONUS

    def final(match: tuple[int, int]) -> tuple[float, int]:
        [(is_merge, length)] = history.db.rows(_SHAPE, (match[0],))
        # A long message holds many words by chance, and a merge repeats those of its branch.
        brevity = 1 / (1 + length / _HALVING_LENGTH)
        return scores[match] * (1 + brevity) * (_MERGE_SHARE if is_merge else 1), match[1]

    leading = nlargest(max(limit, _RERANKED), scores, key=lambda match: (scores[match], match[1]))
    return load_commits(history, [match[0] for match in nlargest(limit, leading, key=final)])


def through_mailmap(
    history: History, authors: set[tuple[str, str]]
) -> dict[tuple[str, str], tuple[str, str]]:
    """Each name and address as .mailmap has them today."""
    if not authors:
        return {}
    asked = sorted(authors)
    given = "".join(f"{name} <{email}>\n" for name, email in asked).encode()
    answers = history.repo.git("check-mailmap", "--stdin", stdin=given, env=OFFLINE)
    contacts = [line.partition("<") for line in answers.decode(errors="replace").split("\n")[:-1]]
    return {
        author: (name.strip(), email.removesuffix(">"))
        for author, (name, _, email) in zip(asked, contacts, strict=True)
    }
