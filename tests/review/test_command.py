"""What each mode does with a single thread."""

import json

import pytest

from atlas_miners.provenance.edits import edits_of
from atlas_store.ledger import open_ledger
from atlasd.agent.events import Verdict, Verified
from atlasd.agent.verification import Doubt, Proof
from atlasd.cli.main import run
from atlasd.models.asking import Reply
from atlasd.models.usage import Usage
from atlasd.review_answers import addressed_threads
from tests.review.pull_request import CART, PATH, edit, suggestion
from tests.review.server import comment, thread
from tests.scripted_model import FakeModels, call, say

pytestmark = pytest.mark.slow
SHORTER = suggestion("    return not count(items)")


@pytest.fixture
def one(hub):
    hub.threads.append(thread(PATH, 11, SHORTER))
    return hub.threads[0]


def reason(review, *steps, **options):
    models = FakeModels(*steps, **options)
    return review("7", "--auto", "--yes", "--json", models=models, code=1).json["threads"][0][
        "reason"
    ]


def hook(repository, name):
    repository.write({f".git/hooks/{name}": "#!/bin/sh\nexit 1\n"})
    (repository.root / ".git/hooks" / name).chmod(0o755)
    return repository.root / ".git/hooks" / name


def test_nothing_is_sent_without_consent_nor_posted_without_the_push(hub, one, repository, review):
    head = hub.head()
    review("7", code=2)
    review("7", typed=["a", "n"], code=1)
    assert "Pass --yes" in review("7", code=2).err
    refusing = hook(repository, "pre-push")
    assert "The push failed" in review("7", "--yes", code=3).err
    assert (hub.changes, hub.head()) == ([], head)
    refusing.unlink()
    pushed, hub.head = hub.head, lambda: head
    assert "does not show the fixes" in review("7", "--yes", code=3).err
    assert hub.changes == []
    hub.head = pushed
    review("7", "--yes")
    one["isResolved"] = False  # The reviewer is not content.
    review("7", "--yes")
    assert [kind for kind, *_ in hub.changes] == ["reply", "resolve"]


def test_a_comment_that_arrives_meanwhile_is_not_resolved_away(hub, one, review, monkeypatch):
    def confirm(*_, **__):
        one["said"].append(comment("Wait, no."))
        return True

    monkeypatch.setattr("atlasd.cli.commands.review.confirm", confirm)
    assert "changed meanwhile" in review("7", typed=["a"], code=1).out
    assert hub.changes == []


def test_a_reply_in_a_pending_review_resolves_nothing(hub, one, review):
    hub.reply_state = "PENDING"
    review("7", typed=["a", "y"], code=1)
    assert "pending review" in review("7", "--yes", code=1).out
    assert [kind for kind, *_ in hub.changes] == ["reply"]


def test_a_patch_can_be_edited_and_discussed(one, repository, review, monkeypatch):
    repository.write({"README.md": "Staged, and no part of the fix.\n"})
    repository.git("add", "README.md")
    monkeypatch.setenv("VISUAL", "sed -i.old 's/not count(items)/not list(items)/'")
    models = FakeModels(
        edit("not list(items)", "not any(True for _ in items)"),
        edit("", "def test_more():\n    pass\n", "tests/test_more.py"),
        say("Stop at the first item."),
    )
    review("7", models=models, typed=["e", "d", "Avoid the copy.", "a", "y"])
    assert "Avoid the copy." in models.requests[0].messages[-1].text
    assert "return not any(True for _ in items)" in repository.git("show", f"HEAD:{PATH}")
    assert repository.git("diff", "--name-only", "HEAD~").split()[1:] == [
        PATH,
        "tests/test_more.py",
    ]
    assert repository.git("status", "--porcelain") == "M  README.md"


@pytest.mark.parametrize("typed", [["a"], ["e", "a"], ["d", "Is it right?", "a"]])
def test_a_suggestion_is_no_edit_of_an_agent(hub, one, repository, review, monkeypatch, typed):
    monkeypatch.setenv("VISUAL", "sed -i.old 's/not count(items)/not list(items)/'")
    review("7", models=FakeModels(say("Between us, it is silly.")), typed=[*typed, "y"])
    with open_ledger(repository.repo) as ledger:
        assert edits_of(ledger, PATH) == []
    assert "silly" not in hub.replies(0)[0] + repository.git("log", "-1")


@pytest.mark.parametrize("more", [[], ["d", "Count them."]])
def test_the_model_is_given_no_line_of_the_user_or_the_reviewer(
    one, repository, review, monkeypatch, capfd, more
):
    one["said"][0] = comment("Begin with\n```\nby_the_reviewer = list(items)\n```")
    monkeypatch.setenv("VISUAL", "sed -i.old 's/as_a_draft/by_the_user/'")
    names = ("by_the_reviewer", "by_the_model", "as_a_draft")
    body = "".join(f"    {name} = list(items)\n" for name in names) + "    return count(items) == 0"
    models = FakeModels(
        edit("    return count(items) == 0", body), say("Copy."), edit("== 0", "< 1"), say("Less.")
    )
    review("7", models=models, typed=["e", *more, "a", "y"])
    assert run(["why", PATH, "--json"]) == 0
    lines, text = json.loads(capfd.readouterr().out)["lines"], repository.read(PATH).split("\n")
    given = [text[each["line"] - 1].split()[0] for each in lines if each["origin"] == "agent"]
    assert "by_the_user" in text[12] and given == ["by_the_model", *["return"] * bool(more)]


def test_a_patch_that_is_edited_away_is_gone(one, repository, review, monkeypatch):
    one["said"][0] = comment("Shorter, please.")
    repository.write({"README.md": "Staged, and no part of any fix.\n"})
    repository.git("add", "README.md")
    monkeypatch.setenv("VISUAL", "sed -i.old 's/< 1/== 0/'")
    models = FakeModels(edit("== 0", "< 1"), say("Compare."), say("Agreed."))
    shown = review("7", models=models, typed=["e", "a", "d", "Leave it.", "a", "n"], code=1).out
    assert shown.count("There is no patch") == 2
    assert repository.git("status", "--porcelain") == "M  README.md"


def test_a_refused_commit_and_the_users_own_edits_leave_the_file_as_it_was(one, repository, review):
    hook(repository, "pre-commit")
    assert "taken back" in review("7", typed=["a", "n"], code=1).out
    assert repository.git("status", "--porcelain") == ""
    repository.write({PATH: CART + "# Mine.\n"})
    assert "uncommitted edits" in review("7", typed=["a", "s", "", "y"]).out
    assert repository.read(PATH) == CART + "# Mine.\n"
    assert not one["isResolved"] and addressed_threads(repository.repo) == []


def test_another_branch_or_one_that_is_behind_is_refused(one, repository, review):
    repository.git("switch", "-qc", "other")
    assert "not checked out" in review("7", "--dry-run", code=2).err
    repository.git("switch", "-qC", "topic", "main")
    assert "Pull first" in review("7", "--dry-run", code=2).err


def test_autonomous_mode_needs_an_insider_and_t2_on_every_path(one, review, proofs, trusted):
    one["said"][0] = comment(SHORTER, authorAssociation="NONE")
    assert "no owner, member or collaborator" in reason(review)
    one["said"][0] = comment("Test this.")
    del trusted["tests/"]
    assert "T2 on tests/test_b.py" in reason(review, edit("", "x = 1\n", "tests/test_b.py"))
    trusted.clear()
    assert "T2 on src/cart.py" in reason(review, AssertionError("No model is asked."))


def test_autonomous_mode_stops_at_12_turns_at_50_cents_and_at_a_command(one, review, proofs):
    one["said"][0] = comment("Think hard.")
    looks = [call("read", path=PATH)] * 20
    assert "12 steps" in reason(review, *looks)
    assert "$0.50" in reason(review, *looks, usd=0.2)
    costly = Reply(looks[0], Usage(110_000, 0, unpriced_tokens=110_000), "fake", "scripted", "fp")
    assert "200,000 tokens" in reason(review, *[costly] * 3, usd=None)
    one["said"][0] = comment(suggestion("    return __import__('os').system('true')"))
    assert "runs a command" in reason(review)


def test_autonomous_mode_applies_no_suggestion_over_the_users_answer(one, review, proofs):
    one["said"].append(comment("No, this is clearer.", viewerDidAuthor=True))
    assert "No change" in reason(review, say("The author has declined."))
    assert "You have answered" in review("7", "--auto", "--yes", code=1).out


def test_autonomous_mode_runs_no_test_without_a_sandbox(one, review, trusted, home):
    with (home / ".atlas/config.yaml").open("a") as config:
        config.write("sandbox: {enabled: false}\n")
    assert "no sandbox" in reason(review)


def test_a_reply_that_is_not_posted_can_be_taken_back(hub, one, review):
    review("7", typed=["s", "Rude words.", "n"], code=1)
    assert "Rude words." in review("7", typed=["y", "n"], code=1).out
    review("7", typed=["n", "q"], code=1)
    review("7", typed=["s", "Kind words.", "y"])
    review("7", typed=[])
    assert [each.split("\n")[0] for each in hub.replies(0)] == ["Kind words."]


def test_the_model_sees_no_secret_and_cannot_search_for_one(one, repository, review, proofs):
    key = "ghp_" + "aB3dE5gH7j" * 4
    repository.commit({"src/keys.py": f"KEY = '{key}'\n", "secrets.yaml": "word: private\n"})
    one["said"][0] = comment("Look around.")
    steps = [call("grep", text=text) for text in (key[:12], "private", "FEE")]
    models = FakeModels(*steps, call("read", path="src/keys.py"))
    review("7", "--auto", models=models, code=1)
    assert [models.result_of(each) for each in steps] == [
        *["No match."] * 2,
        "src/pay.py:1: FEE = 1",
    ]
    assert key not in str(models.requests)
    assert [tool.name for tool in models.requests[0].tools] == ["read", "grep", "edit"]


def test_a_failed_proof_goes_back_to_the_model_and_is_never_committed(
    one, repository, review, proofs
):
    failed = Verified("s", Verdict.FAILED, failed=("test_cart fails",))
    proofs.next += [Proof(failed, None, [Doubt("test_cart fails", "Mend it.", [])])] * 3
    assert "not proved. test_cart fails" in reason(review)
    assert repository.read(PATH) == CART
    one["said"][0] = comment("Shorter, please.")
    del proofs.next[1:]
    hook(repository, "pre-commit")
    models = FakeModels(edit("== 0", "== 1"), say("Done."), edit("== 1", "< 1"), say("Compare."))
    review("7", "--auto", "--yes", models=models)
    assert "test_cart fails" in models.requests[2].messages[-1].text
    assert "count(items) < 1" in repository.git("show", f"HEAD:{PATH}")
