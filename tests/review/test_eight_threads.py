import pytest

from atlas_receipts.records import attached_to
from atlasd.review_answers import addressed_threads
from tests.review.pull_request import CART, FIXED, INJECTED, PATH, QUESTION, eight_threads, script
from tests.review.server import TOKEN, Fault
from tests.scripted_model import FakeModels

pytestmark = pytest.mark.slow
KEYS = ["a", "a", "a", "n", "s", "It also takes iterators.", "a", "n", "a", "y"]


@pytest.fixture(autouse=True)
def threads(hub):
    hub.threads += eight_threads()


def assert_addressed(hub, repository, models, replied):
    head = repository.git("rev-parse", "HEAD")
    assert (hub.changed("reply"), hub.changed("resolve")) == (replied, FIXED)
    assert {pushed for *_, pushed in hub.changes} == {head}
    assert repository.git("diff", "--name-only", "HEAD~5") == PATH
    assert repository.git("status", "--porcelain") == ""
    assert repository.read(PATH) == '"""A cart."""\n\n\n' + (
        CART.replace("t = sum(prices)\n    return t", "return sum(prices)")
        .replace("count(items) == 0", "not count(items)")
        .replace('"Item: " + name', 'f"Item: {name}"')
        .replace("list(items)[0]", "next(iter(items))")
    )
    assert hub.replies(7)[0].startswith(f"Thanks, done in {head}.\n")
    assert "Use an f-string." in hub.replies(2)[0]
    assert hub.replies(INJECTED) == []
    assert "only-in-the-env-file" not in str(models.requests)
    commits = repository.git("rev-list", "--reverse", "HEAD~5..").split()
    assert [each.commit for each in addressed_threads(repository.repo)] == commits


def test_the_stepper_finishes_after_the_server_lost_its_answer_to_a_reply(hub, repository, review):
    models = FakeModels(*script())
    hub.faults.append(Fault("ThreadReply", nth=3, takes_effect=True))
    broken = review("7", models=models, typed=KEYS, code=3)
    assert "a rerun posts nothing twice" in broken.err
    assert "may not read .env" in broken.err and TOKEN not in broken.out + broken.err
    assert ">   14      return" in broken.out  # The outdated thread, found by its hunk.
    assert hub.changed("resolve") == [0, 1]
    review("7", typed=["q", "y"], code=1)
    assert_addressed(hub, repository, models, sorted([*FIXED, QUESTION]))
    assert hub.replies(QUESTION)[0].startswith("It also takes iterators.\n")


def test_autonomous_mode_finishes_after_an_error_with_status_200(hub, repository, review, proofs):
    models = FakeModels(*script())
    refusal = {"data": {"resolveReviewThread": None}, "errors": [{"message": "Something broke"}]}
    hub.faults.append(Fault("resolveReviewThread", nth=3, status=200, body=refusal))
    broken = review("7", "--auto", "--yes", "--json", models=models, code=3).json
    assert [at for at, each in enumerate(broken["threads"]) if each["resolved"]] == [0, 1]
    assert "no thread may ask for" in broken["threads"][INJECTED]["reason"]
    for _ in range(2):
        review("7", "--auto", "--yes", code=1)
        assert_addressed(hub, repository, models, FIXED)


def test_autonomous_mode_proves_each_fix_with_the_real_tests(
    hub, repository, review, trusted, monkeypatch
):
    # Not every machine that runs this suite has a sandbox.
    monkeypatch.setattr("atlasd.review.autonomy.permit_checks", lambda *_: None)
    repository.add_venv("src")
    models = FakeModels(*script())
    review("7", "--auto", "--yes", models=models, code=1)
    assert_addressed(hub, repository, models, FIXED)
    commits = repository.git("rev-list", "--reverse", "HEAD~5..").split()
    receipts = [attached_to(repository.repo, commit)[0].receipt for commit in commits]
    assert all(receipt.verdict == "passed" for receipt in receipts)
    writers = [receipt.claims[-1].facts.get("authors", []) for receipt in receipts]
    named = [each["model"] for authors in writers for each in authors]
    assert named and all(named) and [] in writers  # A suggestion is no model's.


def test_a_dry_run_shows_it_all_and_changes_nothing(hub, repository, review):
    head = hub.head()
    shown = review("7", "--dry-run", models=FakeModels(*script()), code=1).out
    assert "PUSH  5 commits to origin" in shown and shown.count("REPLY") == 5
    assert "+    return next(iter(items))" in shown
    assert (hub.changes, hub.head(), repository.git("rev-parse", "HEAD")) == ([], head, head)
    assert repository.read(PATH) == CART and addressed_threads(repository.repo) == []
