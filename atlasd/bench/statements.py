"""What an entrant is told of a task: what was wanted, and never the code that did it."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from atlas_miners.likely_secrets import masked
from atlas_store import git
from atlas_store.repo import Repo
from atlasd.bench.candidates import Candidate
from atlasd.github import GitHub, GitHubError

MAX_CHARACTERS = 8000
LEFT_OUT = "[code left out]"
_TELLING_CHARACTERS = 10
"""Shorter code, such as `return x`, gives nothing away."""
_QUERY = """
query($owner: String!, $name: String!, $commit: GitObjectID!) {
  repository(owner: $owner, name: $name) { object(oid: $commit) { ... on Commit {
    associatedPullRequests(first: 1) { nodes {
      title body closingIssuesReferences(first: 3) { nodes { title body } }
} } } } } }
"""
_NOISE = re.compile(
    r"""<!--(?s:.*?)-->
      | ^\ *[-*]\ \[[\ xX]\].*
      | ^([\w-]+-by|Change-Id|Refs?):\ .*
      | ^Merged?\ (pull\ request|branch|remote-tracking|in\ .*\(pull\ request|tag\ ').*
      | ^(See\ merge\ request|\(cherry\ picked\ from)\ .*
      | ^[-*\ ]*(fix(e[sd])?|close[sd]?|resolve[sd]?|refs?):?\ +\S*[\#/]\d+\.?\ *$
      | ^-{4,}$
      | \ ?\(\#\d+\) | (\s*[{:](issue|pr)[}:]`\d+`)+$
      | https?://\S+/(pull|commits?|compare|merge_requests)/\S+ | \b[0-9a-f]{40}\b
      | ^diff\ --git\ .*(\n([-+\ @\\]|index\ ).*)*""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_FENCED = re.compile(r"^ *(```|~~~)(\w*).*\n((?s:.*?))^ *\1.*", re.MULTILINE)
_QUOTED = re.compile(r"`+([^`\n]+)`+")
_NAME = re.compile(r"[\w.]+(\(\))?")
_COMMENT = re.compile(r"#|//|/?\*|\"\"\"")
_CHANGELOG = re.compile(
    r"(^|/)(change(log|s)?(\.d|et)?|history|news(fragments)?)(\.\w+$|$|/)", re.I
)
_DEFINITION = re.compile(
    r"\b(?:def|class|func(?: \(.*?\))?|function|fn|struct|enum|trait|interface|module"
    r"|export (?:const|type)) (\w+)|^([A-Za-z_]\w*)(?:: [^=]+)? = "
)


@dataclass(frozen=True)
class Tracker:
    """A repository on a GitHub server that may be asked."""

    hub: GitHub
    owner: str
    name: str

    def accounts(self, commit: str) -> list[tuple[str, list[str]]]:
        """The texts of the issues that a commit's pull request closed, then its own."""
        data = self.hub.query(_QUERY, owner=self.owner, name=self.name, commit=commit)
        try:
            found = data["repository"]["object"]  # None for a commit that was never pushed.
            pulls = found["associatedPullRequests"]["nodes"] if found else []
            linked = (pull["closingIssuesReferences"] or {"nodes": []} for pull in pulls)
            issues = [issue for each in linked for issue in each["nodes"] if issue]
            return [("issue", _texts(issues)), ("pull request", _texts(pulls))]
        except (LookupError, TypeError):
            cause = f"{self.hub.host} did not answer as GitHub's API does."
            raise GitHubError(cause, "Check github.host.") from None


def statement_of(
    repo: Repo, candidate: Candidate, accounts: Sequence[tuple[str, list[str]]] = ()
) -> tuple[str, str]:
    """The first account of which words are left, else the commits', and which that was."""
    old = "\n".join(_text(repo.read_at(candidate.base, path)) for path in candidate.sources)
    added = {path: _added(repo, candidate, [path]) for path in candidate.sources}
    solution = [line for lines in added.values() for line in lines]
    first, *rest = candidate.parts
    messages = [first.message, *(part.message for part in reversed(rest) if not part.parents[1:])]
    notes = _added(repo, candidate, list(filter(_CHANGELOG.search, candidate.sizes)))
    own = ("commit", [*messages, textwrap.dedent("\n".join(notes))])
    for source, texts in (*accounts, own):
        told = dict.fromkeys(without_solution(text, solution, old) for text in texts)
        text = masked("\n\n".join(filter(None, told)))[:MAX_CHARACTERS]
        if re.search(r"\w", text.replace(LEFT_OUT, "")):
            tests = "\n".join(_added(repo, candidate, candidate.tests))
            return text + _new_names(added, old, tests), source
    return "", "commit"


def without_solution(text: str, added: Iterable[str], old: str) -> str:
    """A text without what leads to the change, and without the code that it added."""
    before = _squeezed(old)
    code = (_squeezed(line) for line in added if not _COMMENT.match(line.strip()))
    lines = {line for line in code if _is_telling(line) and line not in before}

    def tells(piece: str) -> bool:
        return any(line in _squeezed(piece) for line in lines)

    def block(found: re.Match[str]) -> str:
        is_patch = found[2] in ("diff", "patch", "suggestion")
        return LEFT_OUT if is_patch or tells(found[3]) else found[0]

    def span(found: re.Match[str]) -> str:
        piece = _squeezed(found[1])
        is_new = _is_telling(piece) and piece not in before and not _NAME.fullmatch(piece)
        return LEFT_OUT if is_new and any(piece in line for line in lines) else found[0]

    text = _QUOTED.sub(span, _NOISE.sub("", _FENCED.sub(block, text.replace("\r\n", "\n"))))
    kept = (_without(lines, line) if tells(line) else line.rstrip() for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _without(lines: set[str], text: str) -> str:
    for line in sorted(lines, key=lambda line: (-len(line), line)):
        text = re.sub(r"\s*".join(map(re.escape, line)), LEFT_OUT, text)
    return text


def _is_telling(code: str) -> bool:
    """Prose from a docstring, or the name of a new thing, says what is wanted and not how."""
    return len(code) >= _TELLING_CHARACTERS and bool(re.search(r"[=(\[{*+<>]|^return", code))


def _new_names(added: dict[str, list[str]], old: str, tests: str) -> str:
    """No entrant could guess what the tests call a new function."""
    unknown = set(re.findall(r"\w+", tests)) - set(re.findall(r"\w+", old))
    names = {
        f"`{name}` in {path}": None
        for path, lines in added.items()
        for found in filter(None, map(_DEFINITION.search, lines))
        if (name := found[1] or found[2]) in unknown and not name.startswith("__")
    }
    return f"\n\nThe tests use these new names: {', '.join(names)}." if names else ""


def _added(repo: Repo, candidate: Candidate, paths: list[str]) -> list[str]:
    sides = (candidate.base, candidate.commit, "--", *paths)
    marked = (*git.PLAIN_DIFF, "--unified=0", "--output-indicator-new=>")
    lines = _text(repo.git("diff", *marked, *sides)).splitlines() if paths else []
    return [line[1:] for line in lines if line.startswith(">")]


def _texts(nodes: list[dict[str, str]]) -> list[str]:
    return [f"{node['title']}\n\n{node['body']}" for node in nodes]


def _text(content: bytes) -> str:
    return content.decode(errors="replace")


def _squeezed(text: str) -> str:
    return "".join(text.split())
