import json
import shutil
from datetime import date
from pathlib import Path

import pytest

from atlas_store.config.schema import DOCUMENTS, schema_of
from atlasd.cli.main import run
from atlasd.daemon.jobs import find_job
from atlasd.logbook import wording
from atlasd.logbook.index import index_path
from atlasd.logbook.settings import read_settings, save_settings, settings_path
from atlasd.models.asking import ModelError
from tests.builder import Repository
from tests.scripted_model import FakeModels, say


def test_a_rerun_changes_no_byte_and_new_work_leaves_typed_text_alone(book):
    book.did("Add the cart")
    book.keep()
    typed = book.note().read_text().replace("Added the cart.", "Built the cart, at last.")
    book.note().write_text(f"{typed}\nMentored the intern.\n")
    before = book.note().read_bytes(), index_path().read_bytes()
    assert book.keep().written == []
    assert (book.note().read_bytes(), index_path().read_bytes()) == before

    book.did("Add the till")
    book.keep()
    for words in ("Built the cart, at last.", "Added the till.", "Mentored the intern."):
        assert book.text.count(words) == 1
    assert "Added the cart" not in book.text


def test_entries_wait_in_the_index_while_the_vault_is_missing(book, tmp_path):
    book.did("Add the cart")
    Path(book.settings.vault).rmdir()
    report = book.keep()
    assert (report.waiting, "is missing" in report.warnings[0]) == (1, True)
    assert [*tmp_path.rglob("*.md")] == [] and not book.settings.has_vault

    Path(book.settings.vault).mkdir()
    assert book.keep().waiting == 0
    assert "Added the cart." in book.text


@pytest.mark.slow
def test_all_repositories_count_a_clone_once_and_a_lost_one_keeps_its_entries(book, tmp_path):
    book.did("Add the cart")
    other = Repository.create(tmp_path / "billing")
    other.commit({"tax.py": ""}, "Add the tax", date="2026-01-14T12:00:00")
    clone = book.repository.clone(tmp_path / "clone")
    assert book.keep(repositories=[str(other.root), str(clone.root)]).entries == 2
    shutil.rmtree(other.root)
    assert "its entries are kept" in book.keep().warnings[0]
    assert "Added the tax. (billing, 14 Jan" in book.text
    book.keep(excluded=[str(other.root)])
    assert "tax" not in book.text


def test_redaction_covers_notes_links_index_and_model_even_after_the_fact(book):
    book.repository.git("remote", "add", "origin", "git@github.com:acme/blue-falcon.git")
    commit = book.did("Add BLUE_FALCON billing (#4)")
    book.keep()
    book.note().write_text(f"{book.text}\nMy own line.\n")
    models = FakeModels(say("Added Blue Falcon billing. [1]"))
    book.keep(models, redact=["Blue Falcon"])
    everything = book.text + index_path().read_text() + models.requests[0].messages[0].text
    assert "falcon" not in everything.lower()
    assert f"Added (redacted) billing. (13 Jan, `#4`, `{commit[:7]}`)" in book.text
    assert "My own line." in book.text


def test_the_model_is_called_once_a_week_and_what_fails_the_lint_is_dropped(book):
    book.did("Add the cart")
    answer = "Built the cart. [1]\nCut latency by 40%. [1]\nBuilt a till. [7]"
    models = FakeModels(weak=[say(answer), say("Built the till. [1]")])
    assert [each.partition(": ")[2] for each in book.keep(models).dropped] == [
        "its evidence does not hold the number 40%",
        "it cites no evidence",
    ]
    book.did("Add the till")
    assert "has had this week's call" in book.keep(models).model
    assert "1. Built the cart." in book.text and "Added the till." in book.text
    book.keep(models, today=date(2026, 1, 19))
    assert [role for role, _ in models.asked] == ["weak", "weak"]
    assert "cart" not in models.requests[1].messages[0].text
    assert "2. Built the till." in book.text and "latency" not in book.text


def test_a_failed_call_leaves_plain_entries_and_a_busy_week_says_so(book, monkeypatch):
    monkeypatch.setattr(wording, "MAX_FACTS", 1)
    book.did("Add the cart")
    book.did("Tidy the cart")
    models = FakeModels(ModelError("It is down.", "Wait."), say("Built the cart. [1]"))
    assert "It is down." in book.keep(models).warnings[0]
    assert "Tidied the cart." in book.text
    assert "condensed" in book.keep(models, today=date(2026, 1, 19)).model
    assert "condensed" in book.text and "Tidied the cart." in book.text


def test_a_highlight_that_spans_weeks_stands_in_the_last(book):
    book.did("Add the cart", on="2026-01-06")
    book.did("Add the till")
    book.keep(FakeModels(say("- Built the cart and the till. [1][2]")))
    assert "1. Built the cart and the till. ([" in book.note().read_text()
    assert book.text.count("Built") == 1


def test_a_review_page_reaches_back_and_links_its_figures(book):
    book.did("Add the cart", on="2025-08-01")
    book.did("Fix the cart", {"shop.py": "", "test_shop.py": "x\n"}, on="2025-12-31")
    report = book.keep(since=date(2025, 4, 1), quarters=True)
    assert [path.stem for path in report.reviews] == ["2025-Q3", "2025-Q4"]
    assert "[1 of 1 fix](#fixes)" in book.note("2025-Q4").read_text()
    (page,) = book.keep(since=date(2025, 8, 1)).reviews
    assert "Landed [1 feature](#features) and [1 fix](#fixes)." in page.read_text()
    assert "(1 Aug 2025, " in page.read_text() and "(1 Aug, " in book.note("2025-Q3").read_text()


def test_no_repository_or_policy_key_can_address_the_logbook(book, tmp_path, monkeypatch):
    schemas = json.dumps([schema_of(document) for document in DOCUMENTS]).lower()
    assert '"logbook"' not in schemas and '"vault"' not in schemas
    save_settings(book.settings)
    own, elsewhere = settings_path().read_bytes(), tmp_path / "elsewhere"
    elsewhere.mkdir()
    planted = json.dumps({"logbook": {"vault": str(elsewhere), "sources": {"changes": False}}})
    files = {f".atlas/{document}.yaml": planted for document in DOCUMENTS}
    files[".atlas/logbook.json"] = json.dumps({"format": 1, "vault": str(elsewhere)})
    book.repository.commit(files, "Add the cart")
    monkeypatch.chdir(book.repository.root)
    assert run(["config", "set", "logbook.vault", str(elsewhere)]) == 2
    assert run(["logbook", "now"]) == 0
    assert "Added the cart." in book.text
    assert ([*elsewhere.iterdir()], settings_path().read_bytes()) == ([], own)


@pytest.mark.slow
def test_the_commands_and_the_job_work_until_the_settings_are_deleted(book, monkeypatch, capsys):
    def printed(*words):
        capsys.readouterr()
        assert run(["logbook", *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    def job():
        return find_job("logbook").work(book.repository.repo, None, lambda *_: None)

    book.repository.commit({"a.py": ""}, "Add the cart")
    monkeypatch.chdir(book.repository.root)
    assert run(["logbook", "init", "--vault", book.settings.vault]) == 2
    printed("init", "--vault", book.settings.vault, "--yes", "--disable", "landmines")
    printed("init", "--redact", "cart")
    assert (read_settings().redact, read_settings().reads("landmines")) == (["cart"], False)
    job()
    assert printed("status")["entries"] == 1
    assert "Added the (redacted)." in Path(printed("open")["path"]).read_text()
    settings_path().unlink()
    assert (printed("status"), run(["logbook", "now"])) == ({"enabled": False}, 2)
    assert "the logbook is off" in job()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ('\ufeff{"format": 1,\r\n"vault": "/v"}', 0),
        ("{", 2),
        ("[]", 2),
        ('{"format": 1, "vault": "relative"}', 2),
        ('{"format": 1, "vault": "/v", "redact": "word"}', 2),
        ('{"format": 1, "vault": "/v", "sources": {"review": false}}', 2),
    ],
)
def test_settings_with_a_mistake_are_refused(content, code):
    settings_path().parent.mkdir()
    settings_path().write_bytes(content.encode())
    assert run(["logbook", "status"]) == code


@pytest.mark.parametrize("place", ["Logbook/Launch week.md", "Archive/2026/2026-W03.md"])
def test_a_renamed_or_moved_note_is_followed_but_a_quotation_is_left_alone(book, place):
    book.did("Add the cart")
    book.keep()
    vault, text = Path(book.settings.vault), book.text
    for path in (place, ".trash/2026-W03.md", "Draft.md"):
        (vault / path).parent.mkdir(parents=True, exist_ok=True)
        (vault / path).write_text(text)
    book.note().unlink()
    assert book.keep(redact=["cart"]).written == [vault / place]
    assert "cart" not in (vault / place).read_text() and not book.note().exists()


def test_the_empty_mount_point_of_an_unplugged_disk_is_no_vault(book):
    book.did("Add the cart")
    assert book.keep(mounted=True).waiting == 1
    assert not book.settings.folder.exists()
