import sys

import click
import pytest

from atlasd.palette import slips
from tests.miners.test_likely_secrets import noise

TOKEN = "ghp_" + noise(36)


def script(repository, name, body):
    repository.write({name: f"#!/bin/sh\n{body}\n"})
    (repository.root / name).chmod(0o755)
    return str(repository.root / name)


def warnings(g, *args):
    found = g("commit", "--dry-run", "--json", *args).json["warnings"]
    return [(each["kind"], each["path"], each["line"]) for each in found]


def test_the_users_own_git_commits_with_their_editor_hooks_signing_and_identity(
    repository, g, monkeypatch
):
    monkeypatch.setenv("GIT_EDITOR", "echo Edited >")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "From the environment")
    script(repository, ".git/hooks/commit-msg", 'printf "\\nHooked\\n" >> "$1"')
    signing = 'cat >/dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo signature'
    repository.git("config", "gpg.program", script(repository, ".git/gpg", signing))
    repository.git("config", "commit.gpgSign", "true")
    repository.write({"a": "1\n"})
    repository.git("add", "a")
    assert g("commit", "--json").json["commit"] == repository.repo.head()
    made = repository.git("cat-file", "commit", "HEAD")
    for words in ("author From the environment", "gpgsig signature", "Edited\n\nHooked"):
        assert words in made


def test_a_hook_that_refuses_leaves_no_commit_and_nothing_staged(repository, g):
    head = repository.commit({"a": "1\n"})
    assert "nothing to commit" in g("commit", "-m", "No", code=2).err
    script(repository, ".git/hooks/pre-commit", "exit 1")
    repository.write({"a": "2\n"})
    g("commit", "-am", "Try", code=1)
    assert (repository.repo.head(), repository.git("diff", "--cached")) == (head, "")


def test_what_is_checked_is_what_git_would_commit(repository, g):
    repository.commit({"src/[a]": "1\n", "src/a": "1\n", "staged": "1\n"})
    repository.write(dict.fromkeys(["src/[a]", "src/a", "staged", "new"], "<<<<<<< HEAD\n"))
    repository.git("add", "staged")
    assert [path for _, path, _ in warnings(g)] == ["staged"]
    assert [path for _, path, _ in warnings(g, "src")] == ["src/[a]", "src/a"]
    assert len(warnings(g, "-a")) == 3
    assert "`git add` a new file" in g("commit", "new", code=2).err
    g("commit", "-m", "--odd", "[a]", root=repository.root / "src")
    assert repository.git("show", "--name-only", "--format=%s").split() == ["--odd", "src/[a]"]
    g("commit", "-m", "The rest", ".")
    assert repository.git("status", "--porcelain") == "?? new"


def test_markers_secrets_and_huge_files_are_warned_of_and_stop_no_script(
    repository, g, monkeypatch
):
    monkeypatch.setattr(slips, "HUGE_BYTES", 1000)
    repository.commit({"known": f"{TOKEN}\n", "was huge": b"\0" * 2000})
    repository.write(
        {
            "a.rst": "Heading\n=======\n",
            "b": "one\r\n<<<<<<< HEAD\r\n=======\r\n>>>>>>> side\r\n",
            "c": f"\n\n{TOKEN}\n",
            "huge": b"\0" * 1001,
            "known": f"  {TOKEN}\n",
            "tests/test_a.py": f'password = "{noise(24)}"\n',
            "was huge": b"\0" * 3000,
        }
    )
    repository.git("add", "-A")
    assert warnings(g) == [
        ("conflict-marker", "b", 2),
        ("secret", "c", 3),
        ("huge-file", "huge", None),
    ]
    result = g("commit", "-m", "Slip")
    assert "a likely GitHub token" in result.out
    assert TOKEN[4:] not in result.out + result.err
    assert repository.git("log", "-1", "--format=%s") == "Slip"


def test_a_person_is_asked_first(repository, g, monkeypatch):
    head = repository.commit({"a": "1\n"})
    repository.write({"a": TOKEN})
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(click, "confirm", lambda *_, **__: False)
    g("commit", "-am", "Leak", code=1)
    assert repository.repo.head() == head
    g("commit", "-am", "Leak", "--yes")
    assert repository.repo.head() != head


def test_only_a_really_usual_companion_is_missed_and_once_on_a_branch(repository, g):
    for n in range(8):
        repository.commit({"model": f"{n}\n", "schema": f"{n}\n", "notes": f"{n // 2}\n"})
    repository.write({"model": "new\n"})
    assert warnings(g, "-a") == [("companion", "schema", None)]
    repository.git("switch", "-qc", "work")
    repository.write({"schema": "new\n"})
    assert warnings(g, "-a") == []
    repository.git("commit", "-qm", "The schema first", "schema")
    assert warnings(g, "-a") == []


@pytest.mark.parametrize("block", [False, True])
def test_a_reversal_is_shown_without_its_secret_and_stops_only_by_policy(repository, g, block):
    before = {"a.py": f"limit = compute_limit(10, '{TOKEN}')\n"}
    repository.commit({**before, ".atlas/policies.yaml": f"sentinel: {{block: {block}}}\n"})
    repository.commit({"a.py": "limit = read_limit(settings)\n"}, author="Ada <ada@example.org>")
    repository.write(before)
    result = g("commit", "-am", "Stale", code=int(block))
    assert "Undoes work by Ada" in result.out
    assert TOKEN not in result.out
    if block:
        g("commit", "-am", "Meant", "--no-verify")


def test_the_sentinel_knows_the_author_and_the_message_that_git_is_given(repository, g):
    ada = "Ada <ada@example.org>"
    repository.commit(before := {"limits": "limit = 10\n"})
    repository.commit({"limits": "limit = 20\n"}, author=ada)
    repository.write(before)
    for words, count in ([], 1), (["--author", ada], 0), (["-m", "Revert the limit"], 0):
        assert len(g("commit", "-a", "--dry-run", "--json", *words).json["reversals"]) == count


def test_a_reword_is_left_to_git_as_it_would_not_commit_what_was_checked(repository, g):
    assert "no change to check" in g("commit", "--fixup=reword:HEAD", code=2).err
