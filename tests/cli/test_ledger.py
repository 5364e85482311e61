import pytest

from atlas_store.ledger import migrations, open_ledger


def append(repository, *commits):
    with open_ledger(repository.repo) as ledger:
        ledger.execute_many("INSERT INTO receipt_commits VALUES (?, 'r')", [(c,) for c in commits])
        return [commit for (commit,) in ledger.rows("SELECT commit_id FROM receipt_commits")]


def test_an_import_merges_and_a_second_one_adds_nothing(repository, tmp_path):
    repository.commit()
    append(repository, "theirs", "both")
    repository.atlas("jobs", "run", "backup")
    repository.atlas("ledger", "export", "--out", tmp_path / "out.db")
    clone = repository.clone(tmp_path / "clone")
    append(clone, "ours", "both")
    for added in (1, 0):
        assert (
            clone.atlas("ledger", "import", tmp_path / "out.db", "--json").json["records"] == added
        )
    assert append(clone) == ["both", "ours", "theirs"]
    assert clone.atlas("jobs", "list", "--json").json["runs"] == []


def test_an_export_from_an_older_atlas_is_imported_and_left_as_it_was(repository, tmp_path):
    with open_ledger(repository.repo, migrations()[:1]) as old:
        old.copy_to(tmp_path / "old.db")
    before = (tmp_path / "old.db").read_bytes()
    assert "Added 0 records" in repository.atlas("ledger", "import", tmp_path / "old.db").out
    assert (tmp_path / "old.db").read_bytes() == before


@pytest.mark.parametrize("damage", [b"junk" * 2000, b""], ids=["junk", "emptied"])
def test_a_damaged_ledger_spoils_no_backup_and_the_fix_works(repository, damage):
    append(repository, "precious")
    repository.atlas("jobs", "run", "backup")
    state = repository.repo.state_dir
    (state / "ledger.db").write_bytes(damage)
    repository.atlas("jobs", "run", "backup", code=3)
    (state / "ledger.db").rename(state / "aside.db")
    repository.atlas("ledger", "import", *(state / "backups").iterdir())
    assert append(repository) == ["precious"]


def test_an_export_overwrites_nothing_unasked(repository):
    repository.write({"notes": "mine"})
    assert "Pass --yes" in repository.atlas("ledger", "export", "--out", "notes", code=2).err
    assert repository.read("notes") == "mine"
    repository.atlas("ledger", "export", "--out", ".git/atlas/ledger.db", "--yes", code=2)


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: b"text", lambda data: data[:9000]]
)
def test_a_file_that_is_no_whole_export_is_refused(repository, spoil):
    repository.atlas("ledger", "export", "--out", "out.db")
    repository.write({"out.db": spoil((repository.root / "out.db").read_bytes())})
    assert "no ledger, or is damaged" in repository.atlas("ledger", "import", "out.db", code=2).err
