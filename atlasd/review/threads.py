"""A pull request and its threads. All of their text is other people's, and so is only data."""

from dataclasses import dataclass

from markdown_it import MarkdownIt

_MARK = "<!-- atlas-review v1 {} -->"
_INSIDERS = {"OWNER", "MEMBER", "COLLABORATOR"}


@dataclass(frozen=True)
class Comment:
    """One comment of a thread."""

    id: str
    url: str
    author: str
    association: str
    """GitHub's `CommentAuthorAssociation`."""
    body: str
    is_own: bool
    is_shown: bool = True
    """False if a moderator hid it, or if it is part of a review that is not submitted."""

    @property
    def is_from_insider(self) -> bool:
        return self.is_own or self.association in _INSIDERS

    @property
    def mark(self) -> str:
        """What a reply to it ends with. A page does not show it, and a rerun finds it."""
        return _MARK.format(self.id)

    @property
    def suggestion(self) -> str | None:
        """The lines of its `suggestion` block, if it has just one that is not quoted."""
        blocks = [
            token.content
            for token in MarkdownIt().parse(self.body)
            if token.type == "fence" and token.level == 0 and token.info.strip() == "suggestion"
        ]
        return blocks[0] if len(blocks) == 1 else None


@dataclass(frozen=True)
class Thread:
    """An unresolved thread, with at least one comment that is shown."""

    id: str
    path: str
    lines: tuple[int, int] | None
    """The first and the last. None if it is about the whole file."""
    is_outdated: bool
    """If so, `lines` are those of an earlier commit."""
    is_on_removed_lines: bool
    hunk: str
    """The diff as the reviewer saw it, down to the last commented line."""
    comments: tuple[Comment, ...]
    can_reply: bool = True
    can_resolve: bool = True

    @property
    def shown(self) -> list[Comment]:
        return [each for each in self.comments if each.is_shown]

    @property
    def request(self) -> Comment:
        """What waits for an answer: the last word of somebody else, or the user's own note."""
        return next((each for each in reversed(self.shown) if not each.is_own), self.shown[0])

    @property
    def is_answered(self) -> bool:
        """Whether the user has written something after the request."""
        return self.shown[-1] != self.request

    @property
    def reply(self) -> Comment | None:
        """Atlas's answer to the request. Nobody else's comment can pass for it."""
        mark = self.request.mark
        return next((each for each in self.comments if each.is_own and mark in each.body), None)

    @property
    def place(self) -> str:
        return f"{self.path}:{self.lines[1]}" if self.lines else self.path


@dataclass(frozen=True)
class PullRequest:
    """An open pull request, as GitHub had it when it was read."""

    number: int
    url: str
    head: str
    branch: str
    source: str
    """`owner/name` of the repository that holds the branch, which may be a fork."""
    paths: frozenset[str]
    threads: tuple[Thread, ...]
