"""The project's conventions in `.atlas/standards.md`, and which agents each one concerns.

Each list item, and each paragraph outside a list, is a standard. Under a heading such as
`## For backend, test` it goes to those agents, and anywhere else to all of them.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.locks import holding
from atlas_store.repo import Repo
from atlasd.agent.extensions.front_matter import read_text

MAIN = "main"
"""The name, in a standard, of the agent that the user talks to."""
MAX_CHARACTERS = 2_000

_ALL = {"all", "every", "everyone", "everybody"}
_FILLERS = {"and", "the", "agent", "agents", "only"}
_FOR = re.compile(r"\W*for\b(.+)", re.IGNORECASE)
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_NEW_FILE = """# Standards

<!-- Each item is a convention for Atlas's agents. Under a heading such as "For backend, test"
it goes only to those agents. -->
"""
_LIST = "`atlas standards list` shows them."


@dataclass(frozen=True)
class Standard:
    """One convention. Its number is its place in the file, and its lines count from 1."""

    number: int
    text: str
    agents: tuple[str, ...]
    """Empty if it concerns all."""
    start_line: int
    end_line: int

    def concerns(self, agent: str) -> bool:
        return not self.agents or agent in self.agents


def standards_path(repo: Repo) -> Path:
    """The file, which may not exist."""
    return repo.project_path("standards.md")


def read_standards(repo: Repo) -> list[Standard]:
    """In the order of the file."""
    return _parsed(_text(repo))


def standards_for(repo: Repo, agent: str = MAIN) -> str:
    """What to add to an agent's instructions. Empty if no standard concerns it."""
    lines = [f"- {each.text}" for each in read_standards(repo) if each.concerns(agent)]
    return "\n".join(["This project's standards, which you keep to:", *lines]) if lines else ""


def add_standard(repo: Repo, text: str, agents: Collection[str] = ()) -> Standard:
    """Put a standard after the others for the same agents. One that is there already stays."""
    text, names = " ".join(text.split()), tuple(sorted(agents))
    if not 0 < len(text) <= MAX_CHARACTERS:
        cause = f"A standard has 1 to {MAX_CHARACTERS:,} characters, and this has {len(text):,}."
        raise UsageError(cause, 'State one convention: `atlas standards add "Log, never print."`')
    text = text.encode(errors="replace").decode()
    with holding(repo.state_dir / "standards.lock", "the standards", 10):
        lines = (_text(repo) or _NEW_FILE).rstrip("\n").split("\n")
        peers = [each for each in _parsed("\n".join(lines)) if each.agents == names]
        if same := _with_text(peers, text):
            return same[0]
        if peers:
            lines.insert(peers[-1].end_line, f"- {text}")
        else:
            lines += ["", f"## For {', '.join(names) or 'all agents'}", "", f"- {text}"]
        added = _with_text([s for s in _parsed("\n".join(lines)) if s.agents == names], text)
        if not added:
            cause = f"{standards_path(repo)} would not read that back as a standard."
            raise UsageError(cause, "Close any code block or comment that is open in the file.")
        _write(repo, lines)
    return added[0]


def remove_standards(repo: Repo, named: Sequence[str]) -> list[Standard]:
    """Take out the standards with these numbers or texts, and leave the rest of the file."""
    with holding(repo.state_dir / "standards.lock", "the standards", 10):
        text = _text(repo)
        standards = _parsed(text)
        going = list(dict.fromkeys(_named(standards, name) for name in named))
        gone = {line for each in going for line in range(each.start_line, each.end_line + 1)}
        lines = enumerate(text.rstrip("\n").split("\n"), 1)
        _write(repo, [line for number, line in lines if number not in gone])
    return going


def _named(standards: Sequence[Standard], name: str) -> Standard:
    found = [each for each in standards if str(each.number) == name] or _with_text(standards, name)
    if not found:
        raise UsageError(f"There is no standard {name!r}.", _LIST)
    if len(found) > 1:
        raise UsageError(f"Several standards say {name!r}.", f"Give its number: {_LIST}")
    return found[0]


def _with_text(standards: Sequence[Standard], text: str) -> list[Standard]:
    return [each for each in standards if each.text.casefold().split() == text.casefold().split()]


def _text(repo: Repo) -> str:
    path = standards_path(repo)
    return read_text(path) if path.is_file() else ""


def _write(repo: Repo, lines: Sequence[str]) -> None:
    path = standards_path(repo)
    ending = "\r\n" if path.is_file() and b"\r\n" in path.read_bytes() else "\n"
    write_atomically(path, "".join(line + ending for line in lines).encode())


def _parsed(text: str) -> list[Standard]:
    if not text:
        return []
    lines = text.split("\n")
    standards: list[Standard] = []
    for agents, start, end, is_item in _blocks(text):
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        said = "\n".join(line.rstrip() for line in lines[start:end])
        said = _COMMENT.sub("", _MARKER.sub("", said, count=1) if is_item else said).strip()
        if said:
            standards.append(Standard(len(standards) + 1, said, agents, start + 1, end))
    return standards


def _blocks(text: str) -> Iterator[tuple[tuple[str, ...], int, int, bool]]:
    """The agents and the range of lines of each standard, and whether it is a list's item."""
    from markdown_it import MarkdownIt  # A run in a project with no standards need not load it.

    tokens = MarkdownIt().parse(text.replace("\xa0", " "))
    scopes: dict[str, tuple[str, ...]] = {"h0": ()}
    for at, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        is_loose = token.type in ("paragraph_open", "blockquote_open", "fence", "code_block")
        if token.type == "heading_open" and token.level == 0:
            scopes = {tag: agents for tag, agents in scopes.items() if tag < token.tag}
            if found := _FOR.match(tokens[at + 1].content):
                names = set(re.findall(r"\w[\w-]*", found[1].lower())) - _FILLERS
                scopes[token.tag] = () if names & _ALL else tuple(sorted(names))
        elif token.map and (is_item or (is_loose and token.level == 0)):
            yield scopes[max(scopes)], token.map[0], token.map[1], is_item
