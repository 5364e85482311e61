"""Agent Trace 0.1: records in `.agent-trace/`, one a line in `*.jsonl` or one in each `*.json`."""

import codecs
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from atlas_miners.patches import patch_between
from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.outside.credit import (
    Credit,
    Described,
    Grade,
    author_of,
    field,
    parse_json,
    spans,
)
from atlas_store.repo import Repo

FOLDER = ".agent-trace"
SOURCE = "agent-trace"
MAX_TRACE_BYTES = 100_000_000
_OURS = "dev.atlasd"
_REVISION = re.compile(rb'"revision"\s*:\s*"([0-9a-f]{40,64})"')
_MODEL_ID_CHARACTERS = 250
_PROVIDERS = {"claude-": "anthropic", "gpt-": "openai", "gemini-": "google"}


def read_traces(repo: Repo, commits: Sequence[Described]) -> dict[str, list[Credit]]:
    """The credits of each commit, the latest record's first."""
    wanted = {name for commit in commits for name in (commit.id, commit.parent)}
    about: dict[str, list[Credit]] = defaultdict(list)
    on_top_of: dict[str, list[Credit]] = defaultdict(list)
    for record in reversed(list(_records(repo, wanted))):
        revision = field(record, str, "vcs", "revision")
        (on_top_of if _is_from_a_hook(record) else about)[revision] += _credits(record)
    return {
        commit.id: about[commit.id] + _fitting(repo, commit, on_top_of[commit.parent])
        for commit in commits
    }


def format_record(
    commit: str, at: float, files: Mapping[str, Mapping[Author, Iterable[int]]], version: str
) -> dict[str, Any]:
    """The record of one commit. Its id is the same whenever it is exported."""
    authors = list(dict.fromkeys(author for own in files.values() for author in own))
    urls = {author: f"urn:uuid:{_uuid(repr(author))}" for author in authors}
    return {
        "version": "0.1.0",
        "id": _uuid(commit),
        "timestamp": f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "vcs": {"type": "git", "revision": commit},
        "tool": {"name": "atlas", "version": version},
        "files": [
            {"path": path, "conversations": [_conversation(urls[a], a, own[a]) for a in own]}
            for path, own in sorted(files.items())
        ],
        # The format has no place for an agent's name beside each conversation.
        "metadata": {_OURS: {urls[a]: {"agent": a.agent, "session": a.session} for a in authors}},
    }


def _conversation(url: str, author: Author, numbers: Iterable[int]) -> dict[str, Any]:
    contributor = {"type": "ai"}
    if model := author.model:
        makers = (f"{name}/" for start, name in _PROVIDERS.items() if model.startswith(start))
        contributor["model_id"] = (next(makers, "") + model)[:_MODEL_ID_CHARACTERS]
    ranges = [{"start_line": span[0], "end_line": span[-1]} for span in spans(numbers)]
    return {"url": url, "contributor": contributor, "ranges": ranges}


def _uuid(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{_OURS}:{name}"))


def _records(repo: Repo, revisions: set[str]) -> Iterator[object]:
    for path in sorted((repo.root / FOLDER).glob("*.json*")):
        # A clone can bring a link to anywhere.
        if path.resolve() != path or not path.is_file() or path.stat().st_size > MAX_TRACE_BYTES:
            continue
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
        for text in content.split(b"\n") if path.suffix == ".jsonl" else [content]:
            if (found := _REVISION.search(text)) and found[1].decode() in revisions:
                yield parse_json(text)


def _is_from_a_hook(record: object) -> bool:
    """The format's sample hook names the commit that was checked out, not the next one."""
    keys = field(record, dict, "metadata").keys()
    return field(record, str, "version") == "1.0" and bool(keys & {"generation_id", "tool_name"})


def _fitting(repo: Repo, commit: Described, said: list[Credit]) -> list[Credit]:
    """Those of a hook's credits whose files gained, in this commit, no line that they leave out.

    Otherwise lines have moved since the hook counted them, or somebody else wrote there too.
    """
    if not said:
        return []
    fit = {
        file.path
        for file in patch_between(repo, commit.parent, commit.id)
        if all(
            any(credit.covers(file.path, line) for credit in said)
            for hunk in file.hunks
            for line in range(hunk.new_start, hunk.new_start + len(hunk.added))
        )
    }
    return [credit for credit in said if fit.issuperset(credit.lines or ())]


def _credits(record: object) -> Iterator[Credit]:
    for file in field(record, list, "files"):
        for conversation in field(file, list, "conversations"):
            lines: dict[Author | None, list[range]] = defaultdict(list)
            for span in field(conversation, list, "ranges"):
                who = field(span, dict, "contributor") or field(conversation, dict, "contributor")
                own = range(field(span, int, "start_line") or 1, field(span, int, "end_line") + 1)
                lines[_author(record, field(conversation, str, "url"), who)].append(own)
            for author in sorted(lines, key=bool):
                path = field(file, str, "path")
                yield Credit(Grade.IMPORTED, SOURCE, author, {path: lines[author]})


def _author(record: object, url: str, contributor: object) -> Author | None:
    if field(contributor, str, "type") != "ai":
        return None
    about = field(record, dict, "metadata")
    agent = field(about, str, _OURS, url, "agent") or field(record, str, "tool", "name")
    session = (
        field(about, str, _OURS, url, "session")
        or field(about, str, "session_id")
        or field(about, str, "conversation_id")
    )
    return author_of(agent, session or url, field(contributor, str, "model_id"))
