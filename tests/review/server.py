"""GitHub on loopback. It validates and runs each query against `github.graphql`."""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from graphql import build_schema, graphql_sync

SCHEMA = build_schema(Path(__file__).with_name("github.graphql").read_text())
TOKEN = "the-token-of-these-tests"
PAGE = 5
"""A server may give fewer nodes than were asked for."""
_numbers = itertools.count(1)


@dataclass
class Fault:
    """The answer to the `nth` request that holds `word`, and to `times` of them in all."""

    word: str
    nth: int = 1
    times: int = 1
    status: int = 502
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    takes_effect: bool = False


def comment(body, **fields):
    number = next(_numbers)
    return {
        "id": f"C{number}",
        "url": f"https://forge.invalid/shop/cart/pull/7#discussion_r{number}",
        "body": body,
        "diffHunk": "",
        "state": "SUBMITTED",
        "isMinimized": False,
        "author": {"__typename": "User", "login": "reviewer"},
        "authorAssociation": "MEMBER",
        "viewerDidAuthor": False,
        **fields,
    }


def thread(path, line, *said, **fields):
    said = [comment(each) if isinstance(each, str) else each for each in said]
    return {
        "__typename": "PullRequestReviewThread",
        "id": f"T{next(_numbers)}",
        "path": path,
        "line": line,
        "originalLine": line,
        "subjectType": "LINE",
        "diffSide": "RIGHT",
        "isResolved": False,
        "isOutdated": False,
        "viewerCanReply": True,
        "viewerCanResolve": True,
        "said": said,
        "comments": connection(said),
        **fields,
    }


def connection(nodes):
    def page(_, first=None, after=None):
        assert first is not None and 1 <= first <= 100, "a connection needs `first`, from 1 to 100"
        start = int(after or 0)
        end = start + min(first, PAGE)
        info = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"nodes": nodes[start:end], "pageInfo": info}

    return page


class Server(HTTPServer):
    """Pull request 7 of shop/cart. `head` says what its branch is at."""

    def __init__(self, head):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.head, self.state, self.reply_state = head, "OPEN", "SUBMITTED"
        self.threads, self.files, self.faults, self.queries = [], [], [], []
        self.changes = []
        """Each mutation: its kind, its thread's place in `threads`, and the head at that time."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def changed(self, kind):
        return [at for each, at, _ in self.changes if each == kind]

    def replies(self, at):
        return [each["body"] for each in self.threads[at]["said"] if each["viewerDidAuthor"]]

    def answer(self, query, variables):
        self.queries.append(query)
        fault = next((each for each in self.faults if each.word in query), None)
        if fault:
            fault.nth -= 1
        if fault and -fault.times < fault.nth <= 0:
            if fault.takes_effect:
                self._run(query, variables)
            return fault.status, fault.body, fault.headers
        return 200, self._run(query, variables), {}

    def _run(self, query, variables):
        root = {
            "repository": lambda _, owner, name: {"pullRequest": self._pull},
            "node": lambda _, **named: self.threads[self._at(named["id"])],
            "addPullRequestReviewThreadReply": lambda _, **named: self._reply(named["input"]),
            "resolveReviewThread": lambda _, **named: self._resolve(named["input"]),
        }
        return graphql_sync(SCHEMA, query, root, variable_values=variables).formatted

    def _pull(self, _, number):
        return (
            {
                "url": f"{self.origin}/shop/cart/pull/7",
                "state": self.state,
                "headRefOid": lambda _: self.head(),
                "headRefName": "topic",
                "headRepository": {"nameWithOwner": "shop/cart"},
                "files": connection([{"path": path} for path in self.files]),
                "reviewThreads": connection(self.threads),
            }
            if number == 7
            else None
        )

    def _at(self, name):
        return [each["id"] for each in self.threads].index(name)

    def _reply(self, given):
        at = self._at(given["pullRequestReviewThreadId"])
        made = comment(given["body"], viewerDidAuthor=True, state=self.reply_state)
        self.threads[at]["said"].append(made)
        self.changes.append(("reply", at, self.head()))
        return {"comment": made}

    def _resolve(self, given):
        at = self._at(given["threadId"])
        self.threads[at]["isResolved"] = True
        self.changes.append(("resolve", at, self.head()))
        return {"thread": self.threads[at]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body, headers = 401, {"message": "Bad credentials"}, {}
        if (self.path, self.headers["Authorization"]) == ("/api/graphql", f"Bearer {TOKEN}"):
            status, body, headers = self.server.answer(asked["query"], asked["variables"])
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
