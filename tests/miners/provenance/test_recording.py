import time

import pytest

from atlas_miners.provenance.edits import Author, Call
from atlas_miners.provenance.exemplars import exemplars
from atlas_miners.provenance.forgetting import Session, forget, named, sessions_in
from atlas_miners.provenance.recording import FileEdit, PastEdit, record_edits, record_past_edits
from atlas_miners.provenance.sessions import (
    REQUEST_CHARACTERS,
    Turn,
    note_turns,
    session_folder,
)
from atlas_miners.provenance.why import explain
from atlas_store.errors import AtlasError, UsageError
from atlas_store.ledger import back_up, backups_folder, open_ledger
from atlas_store.ledger_transfer import export_ledger, import_ledger
from tests.outside_agent import agent_lines, function, functions, lines_of

TOKEN = "ghp_" + "aB3xK9mQ2" * 4
NEW = function("new")


def write(repository, files, session="session-1", reasoning=None):
    file_of = repository.root.joinpath
    edits = [
        FileEdit(path, file_of(path).read_bytes() if file_of(path).exists() else b"", text.encode())
        for path, text in files.items()
    ]
    repository.write(files)
    call = Call(Author("atlas", session, "model-1"), "write", " ".join(files), reasoning)
    return record_edits(repository.repo, call, edits)


def texts(repository):
    with open_ledger(repository.repo) as ledger:
        return {each.path: each.texts(repository.repo) for each in exemplars(ledger)}


def holders(repository, text):
    """The names of Atlas's files in whose bytes a text stands."""
    files = (path for path in repository.repo.state_dir.rglob("*") if path.is_file())
    return {path.name for path in files if text.encode() in path.read_bytes()}


def background(repository, path):
    return explain(repository.repo, f"{path}:1").backgrounds[1]


def test_only_text_that_git_does_not_ignore_is_recorded(repository):
    repository.write({".gitignore": "*.log\n"})
    (repository.root / "link").symlink_to(".")
    files = {"link/a.py": NEW, "b.log": NEW, "c.bin": "\0", ":d.py": NEW}
    assert list(write(repository, files)) == [":d.py"]


def test_lines_that_one_call_moves_between_files_are_not_written(repository):
    repository.write({"a.py": "kept = 1\nmoved = 2\n"})
    write(repository, {"a.py": "kept = 1\n", "b.py": f"moved = 2\n{NEW}"})
    assert agent_lines(repository, "b.py") == lines_of(NEW)


def test_every_way_of_editing_keeps_an_exemplar(repository, agent):
    committed = repository.read("shop.py")
    repository.write({"dirty.py": "mine = 1\n"})
    agent.bash("echo 'its = 2' >> dirty.py; echo 'its = 3' >> shop.py")
    agent.write("tool.py", NEW)
    write(repository, {"own.py": NEW})
    assert texts(repository) == {
        "dirty.py": (b"mine = 1\n", b"mine = 1\nits = 2\n"),
        "shop.py": (committed.encode(), f"{committed}its = 3\n".encode()),
        "tool.py": (b"", NEW.encode()),
        "own.py": (b"", NEW.encode()),
    }


def test_no_secret_is_stored_even_where_an_excerpt_is_cut_inside_it(repository):
    request = "x " * (REQUEST_CHARACTERS // 2 - 10) + TOKEN
    note_turns(repository.repo, [Turn("atlas", "session-1", "1", 0, request, f"\ud800 {TOKEN}")])
    files = {"a.py": f"{NEW}key = '{TOKEN}'\n", ".env.local": "PIN=shapeless\n"}
    write(repository, files, reasoning=f"Use {TOKEN}")
    assert holders(repository, TOKEN[:12]) == holders(repository, "shapeless") == set()
    assert texts(repository)["a.py"][1].endswith(b"key = 'ghp_[hidden]'\n")
    assert background(repository, "a.py").turn.reasoning == "Use ghp_[hidden]"


def test_an_edit_has_the_turn_in_which_it_was_made_as_last_noted(repository):
    repo, whose = repository.repo, ("atlas", "session-1")
    note_turns(repo, [Turn(*whose, "0", 0, "Earlier"), Turn(*whose, "1", 1, "Add", skill="s")])
    write(repository, {"a.py": NEW})
    later = Turn(*whose, "2", time.time() + 1, "Later")
    note_turns(repo, [Turn(*whose, "1", 1, output_tokens=7), later])
    expected = Turn(*whose, "1", 1, "Add", output_tokens=7, skill="s", cost_usd=None)
    assert background(repository, "a.py").turn == expected


def test_a_transcript_is_recorded_once_and_what_it_restored_is_not_its_own(repository):
    repository.commit({"a.py": functions("first", "mine")}, date="2020-01-01T00:00Z")
    after = functions("first", "mine", "new")
    file = FileEdit("a.py", function("first").encode(), after.encode())
    past = PastEdit(Call(Author("claude-code", "s"), "Edit", "1"), 1_600_000_000, file)
    assert [record_past_edits(repository.repo, [past]) for _ in range(2)] == [1, 0]
    repository.write({"a.py": after})
    assert agent_lines(repository, "a.py") == lines_of(NEW)[:3]


def test_forgotten_text_leaves_every_file_and_does_not_come_back(repository, tmp_path):
    repo = repository.repo
    turns = [Turn("atlas", s, "1", 1, f"{s} marker " * 150, cost_usd=1.5) for s in ("gone", "kept")]
    with open_ledger(repo) as ledger:  # While it is open, nothing empties the log.
        note_turns(repo, turns)
        write(repository, {"a.py": f"{NEW}# gone marker\n"}, "gone", "gone marker")
        session_folder(repo, "atlas", "gone").mkdir(parents=True)
        (session_folder(repo, "atlas", "gone") / "transcript").write_text("gone marker")
        job = ("job", "run --resume gone --yes", "done", 0, 0, 0, 0, "gone marker")
        ledger.execute("INSERT INTO job_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", job)
        backup = back_up(repo)
        export_ledger(repo, tmp_path / "export.db")
        assert holders(repository, "gone marker") > {"ledger.db-wal", backup.name, "transcript"}

        forget(repo, named(sessions_in(repo), "gone"))
        assert holders(repository, "gone marker") == set()
    import_ledger(repo, tmp_path / "export.db")
    note_turns(repo, turns)
    assert holders(repository, "gone marker") == set()
    assert holders(repository, "kept marker") == {"ledger.db", backup.name}
    turn, is_forgotten = background(repository, "a.py")
    assert (turn.request, turn.cost_usd, is_forgotten) == (None, 1.5, True)


def test_a_backup_that_cannot_be_rewritten_is_not_passed_over(repository):
    write(repository, {"a.py": NEW})
    backups_folder(repository.repo).mkdir()
    (backups_folder(repository.repo) / "ledger-2020-01-01.db").write_text("damaged " * 100)
    with pytest.raises(AtlasError, match=r"may still be on disk.*2020-01-01"):
        forget(repository.repo, sessions_in(repository.repo))


@pytest.mark.parametrize(("typed", "cause"), [("abcd", "2 sessions"), ("", "no session")])
def test_a_session_must_be_named_beyond_doubt(typed, cause):
    with pytest.raises(UsageError, match=cause):
        named([Session("atlas", "abcd1", 0), Session("atlas", "abcd2", 0)], typed)
