"""Entire's checkpoints: a trailer names a folder on a branch of their own.

A checkpoint lists files and a share of the commit, never lines. So its files are the agent's only
where it counts no line of a person's.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.outside.credit import (
    EVERY_LINE,
    Credit,
    Described,
    Grade,
    author_of,
    field,
    parse_json,
)
from atlas_miners.provenance.sessions import Turn
from atlas_store.repo import Repo

SOURCE = "entire"
_BRANCH = "entire/checkpoints/v1"
_TRAILER = re.compile(r"(?m)^[ \t]*Entire-Checkpoint:[ \t]*([0-9a-f]{2})([0-9a-f]{10})\b")
_MAX_SESSIONS = 50
_MIXED = "Entire says that a person wrote a part of this commit, and not which lines"


class _Session(NamedTuple):
    author: Author
    files: list[str]
    is_mixed: bool
    turn: Turn


def read_checkpoints(repo: Repo, commits: Sequence[Described]) -> dict[str, list[Credit]]:
    """The credits of each commit whose checkpoints this clone holds."""
    named = {commit.id: [*map("/".join, _TRAILER.findall(commit.message))] for commit in commits}
    if not (folders := {folder for own in named.values() for folder in own}):
        return {}
    patterns = (f"refs/heads/{_BRANCH}", f"refs/remotes/*/{_BRANCH}")
    sessions: dict[str, list[_Session]] = {}
    for tip in repo.git("for-each-ref", "--format=%(objectname)", *patterns).decode().split():
        sessions |= _sessions(repo, tip, folders - sessions.keys())
    return {
        commit: list(_credits([each for folder in own for each in sessions.get(folder, ())]))
        for commit, own in named.items()
    }


def _sessions(repo: Repo, tip: str, folders: set[str]) -> dict[str, list[_Session]]:
    blobs = read_blobs(repo, (f"{tip}:{folder}/metadata.json" for folder in folders))
    summaries = {
        folder: parse_json(blobs[f"{tip}:{folder}/metadata.json"] or b"") for folder in folders
    }
    places = {
        folder: [f"{tip}:{folder}/{n}" for n in range(min(count, _MAX_SESSIONS))]
        or [f"{tip}:{folder}"]
        for folder, summary in summaries.items()
        if summary
        for count in [len(field(summary, list, "sessions"))]
    }
    names = ("metadata.json", "prompt.txt")
    blobs = read_blobs(repo, (f"{at}/{n}" for own in places.values() for at in own for n in names))
    return {
        folder: [_session(at, blobs, summaries[folder]) for at in own]
        for folder, own in places.items()
    }


def _session(place: str, blobs: Mapping[str, bytes | None], summary: object) -> _Session:
    about = parse_json(blobs[f"{place}/metadata.json"] or b"")
    author = author_of(*(field(about, str, name) for name in ("agent", "session_id", "model")))
    touched = about if "files_touched" in field(about, dict) else summary
    files = [path for path in field(touched, list, "files_touched") if isinstance(path, str)]
    share = field(about, dict, "initial_attribution")
    is_mixed = bool(share.get("human_added") or share.get("human_modified"))
    tokens = field(about, dict, "token_usage")
    fresh = field(tokens, int, "input_tokens") + field(tokens, int, "cache_creation_tokens")
    turn = Turn(
        *(author.agent, author.session, place, 0),
        request=(blobs[f"{place}/prompt.txt"] or b"").decode(errors="replace"),
        input_tokens=fresh or None,
        cached_tokens=field(tokens, int, "cache_read_tokens") or None,
        output_tokens=field(tokens, int, "output_tokens") or None,
    )
    return _Session(author, files, is_mixed or share.get("agent_lines") == 0, turn)


def _credits(sessions: list[_Session]) -> Iterator[Credit]:
    """A file that several sessions touched has an agent, and no one session."""
    if mixed := {path: EVERY_LINE for each in sessions if each.is_mixed for path in each.files}:
        yield Credit(Grade.IMPORTED, SOURCE, None, mixed, remark=_MIXED)
    writers: dict[str, set[Author]] = {}
    for each in sessions:
        for path in set(each.files) - mixed.keys():
            writers.setdefault(path, set()).add(each.author)
    for each in sessions:
        if own := {p: EVERY_LINE for p in each.files if writers.get(p) == {each.author}}:
            yield Credit(Grade.IMPORTED, SOURCE, each.author, own, each.turn)
    for path, authors in writers.items():
        if len(authors) > 1:
            agent, *others = {author.agent for author in authors}
            whoever = author_of("" if others else agent)
            yield Credit(Grade.IMPORTED, SOURCE, whoever, {path: EVERY_LINE})
