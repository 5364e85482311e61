import pytest

from atlas_store.config import load_config
from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.edits import Cause, Edit, RefusedError
from atlasd.review.limits import Limits
from atlasd.review.patch import Patch
from atlasd.review.spots import Spot
from tests.review.server import TOKEN

FILE = "".join(f"line_{number} = {number}\n" for number in range(1, 101))


@pytest.fixture
def limits(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_PASSWORD", "swordfish")
    repo = Repo(tmp_path, tmp_path / ".git", tmp_path / ".git")
    spot = Spot(FILE.encode(), 60, 60, True)
    return Limits(repo, Secrecy(load_config(None)), TOKEN, "a.py", spot, frozenset())


def edit(changes, path="a.py"):
    after = FILE
    for number, text in changes.items():
        after = after.replace(f"line_{number} = {number}\n", f"{text}\n")
    return Edit(path, FILE.encode(), after.encode())


def test_a_patch_may_touch_only_the_threads_file_and_tests(limits, tmp_path):
    (tmp_path / "test_link.py").symlink_to("b.py")
    limits.check(edit({60: "x = 1"}, "tests/test_a.py"))
    for path in (
        "b.py",
        ".github/workflows/ci.yml",
        "../test_a.py",
        ".git/test_a.py",
        "test_link.py",
    ):
        with pytest.raises(RefusedError):
            limits.check(edit({60: "x = 1"}, path))


def test_a_patch_may_hold_no_secret_and_overwrite_none(limits):
    for secret in (TOKEN, "swordfish", "[hidden]"):
        with pytest.raises(RefusedError, match="secret"):
            limits.check(edit({60: f"x = '{secret}'"}))


def test_a_patch_that_reaches_out_or_strays_needs_a_person(limits):
    def worries(*edits):
        return "; ".join(limits.worries(Patch(edits, Cause("review", "s"))))

    assert worries(edit({60: "x = math.pi", 1: "import math\nline_1 = 1"})) == ""
    assert "a.py:1, which has no tie" in worries(edit({60: "x = 1", 1: "line_1 = 0"}))
    assert "runs a command" in worries(edit({60: "os.system('ls')"}))
    assert "environment" in worries(edit({60: "print(os.environ)"}))
    assert "an address" in worries(edit({60: "HOME = 'https://other.invalid'"}))
    assert "tools act on" in worries(edit({60: "x"}, ".github/workflows/ci.yml"))
    assert "more than 80 lines" in worries(edit({60: "x = 1\n" * 80}))


def test_a_reply_holds_only_one_plain_sentence_of_a_model(limits):
    assert limits.sentence("Rename `t`\nto `total`.") == "Rename `t` to `total`."
    active = ["cc @team", "Fixes #1", "See https://other.invalid", "/deploy", "[skip ci]", "<img>"]
    for text in (*active, f"It is {TOKEN}", "It is swordfish", "word " * 50, "a\u202eb"):
        assert limits.sentence(text) == ""
