"""What Atlas asks of GitHub about a pull request, and the two things that it changes there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlasd.github import GitHub, GitHubError
from atlasd.review.threads import Comment, PullRequest, Thread

_MAX_PAGES = 100
_NAMED = re.compile(r"(?:#|https?://([^/]+)/([\w.-]+)/([\w.-]+)/pull/)?([0-9]{1,9})(?:[/?#].*)?")
_PAGE = "pageInfo { hasNextPage endCursor }"
_COMMENTS = f"""{_PAGE} nodes {{
  id url body diffHunk state isMinimized viewerDidAuthor authorAssociation author {{ login }}
}}"""
_OF_PULL = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s } }
}"""
_FILES = _OF_PULL % (
    "url state headRefOid headRefName headRepository { nameWithOwner } "
    f"files(first: 100, after: $after) {{ {_PAGE} nodes {{ path }} }}"
)
_THREADS = _OF_PULL % (
    f"""reviewThreads(first: 50, after: $after) {{ {_PAGE} nodes {{
      id path isResolved isOutdated subjectType diffSide startDiffSide
      line startLine originalLine originalStartLine viewerCanReply viewerCanResolve
      comments(first: 20) {{ {_COMMENTS} }}
    }} }}"""
)
_MORE_COMMENTS = f"""query($id: ID!, $after: String) {{ node(id: $id) {{
  ... on PullRequestReviewThread {{ comments(first: 100, after: $after) {{ {_COMMENTS} }} }}
}} }}"""
_REPLY = """mutation($id: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $id, body: $body}) {
    comment { state }
  }
}"""
_RESOLVE = """mutation($id: ID!) {
  resolveReviewThread(input: {threadId: $id}) { thread { isResolved } }
}"""


@dataclass(frozen=True)
class PullRequestPage:
    """One pull request on one server."""

    hub: GitHub
    owner: str
    name: str
    number: int

    @classmethod
    def named(cls, hub: GitHub, repo: Repo, typed: str) -> "PullRequestPage":
        """By its number or its address. An address cannot send the token to another server."""
        if not (found := _NAMED.fullmatch(typed.strip())):
            raise UsageError(f"{typed!r} names no pull request.", "Give its number or its URL.")
        host, owner, name, number = found.groups()
        if host and host.lower() != (urlsplit(hub.host).netloc or hub.host):
            fix = "If it is a GitHub server that you trust: `atlas config set github.host HOST`."
            raise UsageError(f"That address is on {host}, and Atlas asks {hub.host}.", fix)
        return cls(hub, *((owner, name) if host else hub.repository(repo)), int(number))

    def read(self) -> PullRequest:
        """All of it, or an error: never some of its threads."""
        pull = self._ask(_FILES, None)
        if pull["state"] != "OPEN" or not pull["headRepository"]:
            state = "from a deleted fork" if pull["state"] == "OPEN" else pull["state"].lower()
            raise UsageError(f"Pull request #{self.number} is {state}.", "Name an open one.")
        files = self._nodes(_FILES, "files", pull["files"])
        nodes = self._nodes(_THREADS, "reviewThreads", self._ask(_THREADS, None)["reviewThreads"])
        threads = [self._thread(node) for node in nodes if not node["isResolved"]]
        return PullRequest(
            self.number,
            pull["url"],
            pull["headRefOid"],
            pull["headRefName"],
            pull["headRepository"]["nameWithOwner"],
            frozenset(file["path"] for file in files),
            tuple({each.id: each for each in threads if each.shown}.values()),
        )

    def reply(self, thread: Thread, text: str) -> bool:
        """Answer a thread's request. False if the reply waits in the user's pending review."""
        data = self.hub.change(_REPLY, id=thread.id, body=f"{text}\n\n{thread.request.mark}")
        comment = (data["addPullRequestReviewThreadReply"] or {}).get("comment") or {}
        return comment.get("state") == "SUBMITTED"

    def resolve(self, thread: Thread) -> bool:
        """Returns whether GitHub now calls it resolved."""
        data = self.hub.change(_RESOLVE, id=thread.id)
        return bool(((data["resolveReviewThread"] or {}).get("thread") or {}).get("isResolved"))

    def _ask(self, query: str, after: str | None, thread: str | None = None) -> Any:
        if thread:
            return self.hub.read(query, id=thread, after=after)["node"] or {"comments": None}
        where = {"owner": self.owner, "name": self.name, "number": self.number}
        try:
            found = self.hub.read(query, **where, after=after)["repository"]
        except GitHubError as error:
            if error.kind != "NOT_FOUND":
                raise
            found = None
        if not (found and found["pullRequest"]):
            cause = f"{self.owner}/{self.name} has no pull request #{self.number} for your token."
            raise UsageError(cause, "Check the number, and that the token may read the repository.")
        return found["pullRequest"]

    def _nodes(self, query: str, field: str, page: Any, thread: str | None = None) -> Iterator[Any]:
        """Those of a connection, from its first page on. The schema lets any of it be null."""
        for _ in range(_MAX_PAGES):
            if page is None:
                return
            yield from filter(None, page["nodes"] or ())
            if not page["pageInfo"]["hasNextPage"]:
                return
            page = self._ask(query, page["pageInfo"]["endCursor"], thread)[field]
        cause = f"The pull request has more than {_MAX_PAGES} pages of {field}, the limit."
        raise AtlasError(cause, "Split it.")

    def _thread(self, node: Any) -> Thread:
        comments = list(self._nodes(_MORE_COMMENTS, "comments", node["comments"], node["id"]))
        is_whole = node["subjectType"] == "FILE"
        is_outdated = node["isOutdated"] or not (is_whole or node["line"])
        first, last = node["startLine"], node["line"]
        if is_outdated:
            first, last = node["originalStartLine"], node["originalLine"]
        return Thread(
            node["id"],
            node["path"],
            None if is_whole or not last else (min(first or last, last), last),
            is_outdated,
            "LEFT" in (node["diffSide"], node["startDiffSide"]),
            comments[0]["diffHunk"] if comments else "",
            tuple(map(_comment, comments)),
            node["viewerCanReply"],
            node["viewerCanResolve"],
        )


def _comment(node: Any) -> Comment:
    return Comment(
        node["id"],
        node["url"],
        node["author"]["login"] if node["author"] else "ghost",
        node["authorAssociation"],
        node["body"],
        node["viewerDidAuthor"],
        node["state"] == "SUBMITTED" and not node["isMinimized"],
    )
