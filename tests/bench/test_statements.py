import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from atlas_miners.mainline.landings import landings
from atlas_store.errors import UsageError
from atlasd.bench.candidates import candidates
from atlasd.bench.statements import LEFT_OUT, Tracker, statement_of, without_solution
from atlasd.github import GitHub, GitHubError

TOKEN = "a-token-for-the-test"
OLD = "def kilo(n):\n    return n * 1000\n"
NEW = "    return int(n) * 1024"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append((self.path, self.headers["Authorization"], body))
        status, answer = self.server.answer
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def forge():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.hub = [], GitHub(f"http://127.0.0.1:{server.server_port}", TOKEN)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "text",
    [
        "Wrong size. Use `return int(n) * 1024`.",
        "Wrong size. It should be `int(n)*1024`.",
        "Wrong size, so return int(n) * 1024 there.",
        "Wrong size.\r\n```python\r\ndef kilo(n):\r\n\treturn int(n) * 1024\r\n```",
        "Wrong size.\n```diff\n-1000\n+1024\n```",
        "Wrong size.\n\ndiff --git a/s.py b/s.py\n@@ -1 +1 @@\n-1000\n+1024",
        "Wrong size (#1024)\n\nSee https://example.org/o/r/pull/1024\nCloses #1024",
    ],
)
def test_a_statement_holds_neither_the_added_code_nor_the_way_to_it(text):
    told = without_solution(text, [NEW], OLD)
    assert told.startswith("Wrong size")
    assert "1024" not in told


def test_a_way_to_reproduce_the_fault_is_kept():
    text = "`kilo(1)` gives 1000, not 1024, by `return n * 1000`:\n```\nprint(kilo(1))\n```"
    assert without_solution(text, [NEW], OLD) == text


def test_the_issue_comes_before_the_commit_and_new_names_are_told(repository, forge):
    repository.commit({"sizes.py": OLD})
    files = {
        "sizes.py": f"{OLD}def mega(n):\n{NEW}\ndef _inner(): pass\n",
        "tests/test_sizes.py": "assert mega(1)\n",
        "CHANGES.md": "- Megabytes work.\n",
    }
    commit = repository.commit(files, "Add megabytes (#3)\n\nSigned-off-by: A <a@example.org>")
    repo = repository.repo
    (candidate,) = candidates(repo, landings(repo, commit))
    names = "\n\nThe tests use these new names: `mega` in sizes.py."
    own = (f"Add megabytes\n\n- Megabytes work.{names}", "commit")
    assert statement_of(repo, candidate) == own

    issues = {"nodes": [{"title": "No megabytes", "body": f"Try:\n```\n{NEW}\n```"}]}
    pull = {"title": "Add mega", "body": "", "closingIssuesReferences": issues}
    found = {"associatedPullRequests": {"nodes": [pull]}}
    repository.git("remote", "add", "origin", f"{forge.hub.host}/shop/sizes.git")
    tracker = Tracker(forge.hub, *forge.hub.repository(repo))

    def told(found):
        forge.answer = 200, {"data": {"repository": {"object": found}}}
        return statement_of(repo, candidate, tracker.accounts(commit))

    assert told(found) == (f"No megabytes\n\nTry:\n{LEFT_OUT}{names}", "issue")
    issues["nodes"].clear()
    assert told(found) == (f"Add mega{names}", "pull request")
    assert told(None) == own
    path, authorization, body = forge.received[0]
    assert (path, authorization) == ("/api/graphql", f"Bearer {TOKEN}")
    assert body["variables"] == {"owner": "shop", "name": "sizes", "commit": commit}


@pytest.mark.parametrize(
    ("status", "answer", "kind"),
    [
        (200, {"data": None, "errors": [{"type": "NOT_FOUND", "message": TOKEN}]}, "NOT_FOUND"),
        (200, ["no", "answer"], ""),
        (307, {}, "307"),
    ],
)
def test_a_failure_is_told_without_the_token_and_no_redirect_is_followed(
    forge, status, answer, kind
):
    forge.answer = status, answer
    with pytest.raises(GitHubError) as caught:
        forge.hub.query("query { viewer { login } }")
    assert (caught.value.kind, len(forge.received)) == (kind, 1)
    assert TOKEN not in caught.value.cause


def test_a_token_and_a_repository_go_only_to_their_own_server(repository, monkeypatch, forge):
    repository.git("remote", "add", "origin", "git@forge.example.org:shop/sizes.git")
    with pytest.raises(UsageError, match="Neither"):
        forge.hub.repository(repository.repo)
    repository.write({".atlas/config.yaml": f"github: {{host: '{forge.hub.host}'}}"})
    config = repository.config
    assert not config["github"]
    monkeypatch.setattr("shutil.which", lambda _: None)
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    monkeypatch.setenv("GH_HOST", forge.hub.host)
    with pytest.raises(UsageError, match="no token"):
        GitHub.of(config)
