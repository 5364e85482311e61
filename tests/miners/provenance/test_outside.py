import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.export import attested_commits, write_notes
from atlas_miners.provenance.outside import agent_trace, credit_for, git_ai
from atlas_miners.provenance.outside.trailers import declared_by
from atlas_miners.provenance.why import explain
from atlas_store.progress import silent
from tests.outside_agent import explained, function

TRAILER = "Co-Authored-By: Claude Opus 4.6 (1M context) <noreply@anthropic.com>"
FOUR = "one = 1\ntwo = 2\nthree = 3\nfour = 4\n"


def writers(repository, path):
    return {
        line.number: (line.grade, line.author.agent, line.author.model, line.author.session)
        for line in explained(repository, path)
        if line.author
    }


@pytest.mark.parametrize(
    ("name", "email", "message", "expected"),
    [
        ("A", "a@b", f"Add\n\n{TRAILER}\n\n* More", [("claude-code", "Claude Opus 4.6", "")]),
        ("A", "a@b", "🤖 Generated with [Claude Code](x)", [("claude-code", None, "")]),
        ("A", "a@b", "co-authored-by: X <CursorAgent@cursor.com>\r\n", [("cursor", None, "")]),
        ("Codex", "codex@openai.com", "Add", [("codex", None, "")]),
        (
            "A (aider)",
            "a@b",
            "Co-authored-by: aider (m/1) <aider@aider.chat>",
            [("aider", "m/1", "")],
        ),
        (
            *("A", "a@b"),
            "Assisted-by: GitHub Copilot (model: m-1, autonomous)\nCopilot-Session: s-1",
            [("copilot", "m-1", "s-1")],
        ),
        ("A", "a@b", f"{TRAILER}\n{TRAILER.replace('4.6', '5')}", [("claude-code", None, "")]),
        ("Claude", "claude@example.org", "Co-authored-by: Devin <devin@example.org>", []),
        ("A", "a@aider.chat", "Assisted-by: Claude B <claude@example.org>", []),
        ("A", "a@b", f"Parse `{TRAILER}`, and what is Generated with Claude Code", []),
        ("dependabot[bot]", "1+dependabot[bot]@users.noreply.github.com", "Bump", []),
    ],
)
def test_a_commit_declares_agents_and_never_people(name, email, message, expected):
    assert [(a.agent, a.model, a.session) for a in declared_by(name, email, message)] == expected


def test_a_declared_line_is_followed_through_a_rename_and_new_indentation(repository):
    repository.commit({"a.py": "mine = 0\n"})
    repository.commit({"a.py": "mine = 0\nits = 1\n"}, f"Add\n\n{TRAILER}")
    repository.git("mv", "a.py", "b.py")
    repository.commit()
    repository.commit({"b.py": "if new:\n  mine = 0\n  its = 1\n"})
    assert writers(repository, "b.py") == {3: ("declared", "claude-code", "Claude Opus 4.6", "")}


def test_a_listed_formatting_commit_is_looked_through(repository):
    repository.commit({"a.py": "name = 'its own'\n"}, f"Add\n\n{TRAILER}")
    formatted = repository.commit({"a.py": 'name = "its own"\n'})
    repository.write({".git-blame-ignore-revs": "not an id\n"})
    assert writers(repository, "a.py") == {}
    repository.write({".git-blame-ignore-revs": f"# Quotes\r\n{formatted}\r\n"})
    assert list(writers(repository, "a.py")) == [1]


def test_a_trailer_does_not_claim_the_rest_of_a_commit_that_was_recorded(repository, agent):
    agent.write("its.py", function("its"))
    commit = repository.commit({"mine.py": FOUR}, f"Add\n\n{TRAILER}")
    assert writers(repository, "mine.py") == {}
    assert "Atlas recorded" in explain(repository.repo, "mine.py").remarks[commit]


def test_the_edge_of_a_shallow_clone_declares_nothing(repository, tmp_path):
    repository.commit({"mine.py": FOUR})
    repository.commit({"its.py": FOUR}, f"Add\n\n{TRAILER}")
    assert writers(repository.clone(tmp_path / "clone", "--depth=1"), "mine.py") == {}


def test_a_note_outweighs_the_trailer_and_leaves_unlisted_lines_unknown(repository):
    repository.commit({"my rates.py": FOUR}, f"Add\n\n{TRAILER}")
    prompts = {"abc1234": {"agent_id": {"tool": "claude", "id": "s", "model": "m"}}}
    about = json.dumps({"schema_version": "authorship/3.0.0", "prompts": prompts})
    note = f'"my rates.py"\n  abc1234 1-2\n  h_1 2\n  lost 3,-,9-\n---\n{about}'
    repository.git("notes", "--ref=ai", "add", "-m", note)
    assert writers(repository, "my rates.py") == {
        1: ("imported", "claude-code", "m", "s"),
        3: ("imported", "unknown", None, ""),
    }


@given(st.lists(st.sampled_from(["---", "a", "  k 1-999999999", "  k", "[", '{"prompts": 1}'])))
def test_a_malformed_note_says_nothing(rows):
    assert git_ai.read_note("\n".join(rows)) == []


@given(st.dictionaries(st.integers(1, 40), st.sampled_from(["m1", "m2", None]), min_size=1))
def test_a_note_reads_back_as_it_was_written(models):
    lines = {}
    for number, model in models.items():
        lines.setdefault(Author("claude-code", "s", model), []).append(number)
    said = git_ai.read_note(git_ai.format_note("0" * 40, {"a b.py": lines}))
    found = {n: c.author.model for n in range(50) if (c := credit_for(said, "a b.py", n))}
    assert found == models


def trace(revision, *ranges, version="0.1.0", **more):
    contributor = {"type": "ai", "model_id": "maker/m"}
    conversation = {"url": "https://x/1", "contributor": contributor, "ranges": ranges}
    files = [7, {"path": "a.py", "conversations": [conversation]}]
    vcs = {"type": "git", "revision": revision}
    return json.dumps(
        {"version": version, "vcs": vcs, "tool": {"name": "t"}, "files": files, **more}
    )


def test_a_trace_gives_the_ranges_that_are_an_agents_alone(repository):
    mixed = {"start_line": 2, "end_line": 2, "contributor": {"type": "mixed"}}
    record = trace(repository.commit({"a.py": FOUR}), {"start_line": 1, "end_line": 3}, mixed, None)
    repository.write({".agent-trace/traces.jsonl": f"\ufeff{record}\r\n\n{record[:-9]}"})
    whose = ("imported", "t", "maker/m", "https://x/1")
    assert writers(repository, "a.py") == {1: whose, 3: whose}


@pytest.mark.parametrize(("above", "expected"), [("", [1]), ("mine = 0\n", [])])
def test_the_sample_hooks_trace_is_about_the_next_commit_if_it_fits(repository, above, expected):
    span, about = {"start_line": 1, "end_line": 1}, {"tool_name": "Edit", "session_id": "s"}
    record = trace(repository.commit({"a.py": FOUR}), span, version="1.0", metadata=about)
    repository.write({".agent-trace/traces.jsonl": record})
    assert writers(repository, "a.py") == {}
    repository.commit({"a.py": f"{above}its = 0\n{FOUR}"})
    assert list(writers(repository, "a.py")) == expected


@pytest.mark.parametrize("human_added", [0, 2])
def test_entire_gives_its_files_unless_a_person_had_a_hand_in_them(repository, human_added):
    session = {"agent": "Gemini CLI", "session_id": "s", "files_touched": ["a.py"]}
    session["initial_attribution"] = {"agent_lines": 4, "human_added": human_added}
    files = {"metadata.json": '{"sessions": [{}]}', "0/metadata.json": json.dumps(session)}
    files["0/prompt.txt"] = "Use ghp_" + "aB3x" * 9
    saved = repository.commit({f"ab/cdef012345/{name}": text for name, text in files.items()})
    repository.git("update-ref", "refs/remotes/origin/entire/checkpoints/v1", saved)
    commit = repository.commit(
        {"a.py": FOUR, "b.py": "b\n"}, "Add\n\nEntire-Checkpoint: abcdef012345"
    )
    found = explain(repository.repo, "a.py:1")
    assert writers(repository, "b.py") == {}
    if human_added:
        assert found.lines[0].author is None
        assert "a person wrote" in found.remarks[commit]
    else:
        assert found.lines[0].author == Author("gemini", "s")
        assert found.backgrounds[1].turn.request == "Use ghp_[hidden]"


def test_another_clone_reads_both_exports_and_no_note_is_replaced(repository, agent, tmp_path):
    agent.edit("shop.py", "def second", function("new") + "def second")
    first = repository.commit({"mine.py": FOUR})
    agent.write("other.py", function("other"))
    second = repository.commit()
    repository.git("notes", "--ref=ai", "add", "-m", "theirs", second)
    commits = list(attested_commits(repository.repo, None, (), silent))
    noted = write_notes(repository.repo, iter(commits), dry_run=False)
    assert (noted.written, noted.kept) == ([first], [second])
    assert repository.git("notes", "--ref=ai", "show", second) == "theirs"

    clone = repository.clone(tmp_path / "clone")
    clone.git("fetch", "origin", "refs/notes/ai:refs/notes/ai")
    whose = ("imported", "claude-code", "model-1", "session-1")
    assert writers(clone, "shop.py") == dict.fromkeys(range(6, 11), whose)
    record = agent_trace.format_record(*commits[1], "1.0.0")
    clone.write({".agent-trace/one.json": json.dumps(record, indent=2)})
    assert writers(clone, "other.py") == dict.fromkeys(range(1, 6), whose)
