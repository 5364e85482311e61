"""git-ai's authorship notes, version 3: ranges by path, a line `---`, then JSON."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.outside.credit import (
    Credit,
    Grade,
    author_of,
    field,
    parse_json,
    spans,
)

NOTES_REF = "refs/notes/ai"
SOURCE = "git-ai"
_SCHEMA = "authorship/3.0.0"
_DIVIDER = re.compile(r"^---\r?$", re.MULTILINE)
_ENTRY = re.compile(r"  (\S+) ([0-9,-]+)\s*")
_SPAN = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")
_KEY_DIGITS = 14
_THEIR_NAMES = {"claude-code": "claude"}


def read_note(note: str) -> list[Credit]:
    """What a note says, people's lines first. One that is malformed says nothing."""
    ranges, *rest = _DIVIDER.split(note, maxsplit=1)
    about = parse_json(rest[0]) if rest else None
    if not field(about, str, "schema_version").startswith("authorship/3."):
        return []
    lines: dict[Author | None, dict[str, list[range]]] = defaultdict(lambda: defaultdict(list))
    path = ""
    for row in ranges.split("\n"):
        if entry := _ENTRY.fullmatch(row):
            found = filter(None, map(_SPAN.fullmatch, entry[2].split(",")))
            own = lines[_author(entry[1], about)][path]
            own += [range(int(span[1]), int(span[2] or span[1]) + 1) for span in found]
        elif not row.startswith(" "):
            path = row.rstrip("\r").removeprefix('"').removesuffix('"')
    return [
        Credit(Grade.IMPORTED, SOURCE, who, dict(lines[who])) for who in sorted(lines, key=bool)
    ]


def format_note(commit: str, files: Mapping[str, Mapping[Author, Iterable[int]]]) -> str:
    """The note that gives these lines to their authors. It holds no prompt."""
    rows = []
    sessions: dict[str, dict[str, object]] = {}
    for path in sorted(files):
        rows.append(f'"{path}"' if re.search(r"\s", path) or path == "---" else path)
        for author, numbers in files[path].items():
            tool = _THEIR_NAMES.get(author.agent, author.agent)
            agent = {"tool": tool, "id": author.session, "model": author.model or "unknown"}
            key = _key("s", f"{tool}:{author.session}")
            if sessions.setdefault(key, {"agent_id": agent})["agent_id"] != agent:
                # The format gives a session one model, so a second model gets a key of its own.
                key = _key("s", f"{tool}:{author.session}:{author.model}")
                sessions[key] = {"agent_id": agent}
            listed = ",".join(f"{s[0]}-{s[-1]}" if s[1:] else str(s[0]) for s in spans(numbers))
            rows.append(f"  {key}::{_key('t', f'{commit}:{key}')} {listed}")
    about = {"schema_version": _SCHEMA, "base_commit_sha": commit, "prompts": {}}
    return "\n".join([*rows, "---", json.dumps({**about, "sessions": sessions}, indent=2), ""])


def _author(key: str, about: object) -> Author | None:
    """A key that the JSON lacks is still an agent's, as only `h_` marks a person."""
    if key.startswith("h_") or key == "human":
        return None
    table = "sessions" if key.startswith("s_") else "prompts"
    agent = field(about, dict, table, key.partition("::")[0], "agent_id")
    tool, session, model = (field(agent, str, name) for name in ("tool", "id", "model"))
    return None if tool == "human" else author_of(tool, session, model)


def _key(prefix: str, text: str) -> str:
    return f"{prefix}_{hashlib.sha256(text.encode()).hexdigest()[:_KEY_DIGITS]}"
