"""The user's commits on the default branch, put together into the changes that a reader knows."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from atlas_miners.forge import pull_request_in, pull_requests_of
from atlas_miners.mainline.landings import Landing, Part
from atlas_miners.roles import is_bookkeeping, is_test
from atlas_miners.scars.messages import is_chore, kind_of
from atlas_store import git
from atlas_store.errors import GitError
from atlas_store.repo import Repo
from atlasd.logbook.facts import Topic
from atlasd.logbook.tense import in_past_tense

_PREFIX = re.compile(r"(?:\[([\w -]+)\]:?|([\w./-]+)(?:\(([^)]*)\))?!?:) +")
_SUFFIX = re.compile(r" ?\((?:#\d+|WIP)\)")
_MENDS = re.compile(r"(?:do not|don't|avoid|prevent|stop|guard)\b", re.IGNORECASE)
_CLOSES = re.compile(r"\bfix(?:e[sd])?:? +\S*(?:#|/issues/)\d", re.IGNORECASE)
_SYNC = re.compile(r"(?:merge|sync|release|stable\b|version|start\b)", re.IGNORECASE)
_RELEASE = re.compile(
    r"(?:(?:bump(?:ed)?|released?|prepare|version|to|for) )*v?\d+\.\d+\S*(?: release)?$", re.I
)
_EMPTY = re.compile(r"\S*$|(?:wip|fixup|squash|merge commit)\b|\w+ (?:it|stuff|things|#\d+)$", re.I)
_FEATURE = re.compile(r"(?:add|allow|expose|implement|introduce|support)(?:s|e?d)?\b", re.I)
_DOCS = re.compile(r"(?:^|/)(?:docs?|examples?)/|\.(?:md|mdx|rst|adoc)$")
_TOOLING = re.compile(
    r"(?:^|/)\.|\.(?:toml|ini|cfg)$|(?:^|/)(?:package\.json|go\.mod|requirements)"
)
_DECLARED = {
    **dict.fromkeys(("feat", "feature"), Topic.FEATURES),
    **dict.fromkeys(("fix", "bugfix", "hotfix"), Topic.FIXES),
    **dict.fromkeys(("doc", "docs"), Topic.DOCUMENTATION),
    **dict.fromkeys(("test", "tests"), Topic.TESTS),
    **dict.fromkeys(("build", "chore", "ci", "deps", "style"), Topic.UPKEEP),
    "perf": Topic.PERFORMANCE,
    "refactor": Topic.REFINEMENTS,
}


@dataclass(frozen=True)
class Change:
    """A pull request, a merged branch or a lone commit."""

    commits: tuple[Part, ...]
    """The user's own, the largest first."""
    merge: Part | None
    pull_request: int | None
    at: int
    title: str
    lines: Mapping[str, int]
    """Added and removed, by path."""

    @property
    def ids(self) -> list[str]:
        return [each.id for each in (*self.commits, self.merge) if each]

    @property
    def subject(self) -> str:
        return _subject(self.title)

    @property
    def sentence(self) -> str:
        """In the past tense. A subject with no verb is quoted, and after `fix:` is the symptom."""
        verb = "Fixed" if re.match(r"fix\b\S*:", self.title) else "Landed"
        return f"{in_past_tense(self.subject) or f'{verb} “{self.subject}”'}."

    @property
    def says_nothing(self) -> bool:
        return bool(_EMPTY.match(self.subject)) and self.topic is not Topic.RELEASES

    @property
    def code_lines(self) -> int:
        return sum(count for path, count in self.lines.items() if _role(path) is None)

    @property
    def topic(self) -> Topic:
        """By its prefix, else by the files that it touches, else by its words."""
        if _RELEASE.match(self.subject):
            return Topic.RELEASES
        prefix = _PREFIX.match(self.title)
        if prefix and (declared := _DECLARED.get((prefix[1] or prefix[2]).lower())):
            return declared
        roles: dict[Topic | None, int] = defaultdict(int)
        for path, count in self.lines.items():
            roles[_role(path)] += count
        code = roles.pop(None, 0)
        largest = max(roles, key=roles.__getitem__, default=None)
        if largest and not code:
            return largest
        return self._topic_in_words()

    def _topic_in_words(self) -> Topic:
        subject, messages = self.subject, [each.message for each in self.commits]
        if re.match(r"(?i)document|.*\b(?:docs|documentation|docstrings?|typos?)\b", subject):
            return Topic.DOCUMENTATION
        if kind_of(subject) or _MENDS.match(subject):
            return Topic.FIXES
        if is_chore(subject) or re.match(r"(?i)start (?:version )?\d", subject):
            return Topic.UPKEEP
        if re.match(r"(?i)test|add\w* .*\b(?:tests?$|(?:edge|test)[- ]cases)", subject):
            return Topic.TESTS
        if _FEATURE.match(subject):
            return Topic.FEATURES
        if re.match(r"(?i)deprecate|refactor|rename", subject):
            return Topic.REFINEMENTS
        is_fix = kind_of(messages[0]) or any(map(_CLOSES.search, messages))
        return (
            Topic.FIXES
            if is_fix or (self.merge and kind_of(self.merge.title))
            else Topic.REFINEMENTS
        )


def own_changes(repo: Repo, row: Sequence[Landing], authors: Collection[str]) -> list[Change]:
    """Those in some landings, oldest first. To merge someone else's work is no change."""
    parts = {part.id: part for landing in row for part in landing.parts}
    landed = {part.id: landing for landing in row for part in landing.parts}
    written = [part for part in parts.values() if not part.parents[1:]]
    own = [part for part in written if part.email.lower() in authors]
    if not own:
        return []
    numbers = pull_requests_of(repo, [part.id for part in written], row[-1].commit.id)
    merges = {pull_request_in(part.message): part for part in parts.values() if part.parents[1:]}
    lines = _lines(repo, own)

    def place(part: Part) -> tuple[int | None, Part | None]:
        number, landing = numbers.get(part.id), landed[part.id]
        if number is None:
            is_own_branch = all(each.email.lower() in authors for each in landing.merged)
            return None, landing.commit if landing.merged and is_own_branch else None
        merge = merges.get(number)
        # One long-lived branch was merged into another, which says nothing of this commit.
        return (None, None) if merge and _SYNC.match(merge.title) else (number, merge)

    shared = {numbers.get(part.id) for part in written if part.email.lower() not in authors}
    groups: dict[object, list[Part]] = defaultdict(list)
    for part in own:
        groups[place(part) if place(part)[1] else part].append(part)
    changes = []
    for commits in groups.values():
        commits.sort(key=lambda part: (is_chore(part.title), -sum(lines[part.id].values())))
        number, merge = place(commits[0])
        # The title of a pull request that others wrote in may be their sentence.
        title = _title(commits, merge if number and number not in shared else None)
        total: dict[str, int] = defaultdict(int)
        for path, count in (each for part in commits for each in lines[part.id].items()):
            total[path] += count
        at = (merge or landed[commits[0].id].commit).at
        changes.append(Change(tuple(commits), merge, number, at, title, total))
    return sorted(_without_backports(changes), key=lambda change: change.at)


def _without_backports(changes: Sequence[Change]) -> list[Change]:
    """A commit that was picked from a pull request onto another branch is the same work."""
    pulled = {(each.subject, *each.lines.items()) for each in changes if each.pull_request}
    return [c for c in changes if c.pull_request or (c.subject, *c.lines.items()) not in pulled]


def _title(commits: Sequence[Part], merge: Part | None) -> str:
    """That of the pull request, unless it says nothing or a lone commit makes a sentence."""
    own = commits[0].title
    if merge is None or merge.title.startswith("Merge") or _EMPTY.match(_subject(merge.title)):
        return own
    is_sentence = in_past_tense(_subject(own)) and not _EMPTY.match(_subject(own))
    return own if is_sentence and not commits[1:] else merge.title


def _subject(title: str) -> str:
    """A title without its number, and with the scope of a prefix at its end."""
    title = _SUFFIX.sub("", title).strip().rstrip(".").replace("``", "`")
    title = re.sub(r"\b([a-z]{4,}) \1\b", r"\1", title)
    if not (prefix := _PREFIX.match(title)):
        return title
    label, rest = prefix[1] or prefix[2], title[prefix.end() :]
    scope = prefix[3] or ("" if label.lower() in _DECLARED else label)
    return f"{rest} ({scope})" if scope else rest


def _lines(repo: Repo, commits: Sequence[Part]) -> dict[str, dict[str, int]]:
    """By commit and path. They are unknown in a partial clone, and at the edge of a shallow one."""
    found: dict[str, dict[str, int]] = {part.id: {} for part in commits}
    given = "".join(f"{part.id}\n" for part in commits if part.parents or not repo.is_shallow)
    options = ("--stdin", "-r", "-z", "--root", "-M", "--numstat", *git.PLAIN_DIFF)
    try:
        words = iter(
            git.fields(repo.git("diff-tree", *options, stdin=given.encode(), env=git.OFFLINE))
        )
    except GitError:
        return found
    files: dict[str, int] = {}
    for word in words:
        if word in found:
            files = found[word]
            continue
        *counts, path = word.split("\t", 2)
        if not path:  # A rename gives its two paths as fields of their own.
            _, path = next(words), next(words)
        files[path] = sum(int(count) for count in counts if count != "-")
    return found


def _role(path: str) -> Topic | None:
    """None for the product's own code."""
    if is_test(path):
        return Topic.TESTS
    if is_bookkeeping(path) or _TOOLING.search(path):
        return Topic.UPKEEP
    return Topic.DOCUMENTATION if _DOCS.search(path) else None
