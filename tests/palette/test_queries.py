from atlas_receipts.attachment import attach_receipt
from atlas_receipts.keys import SigningKey
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Tiers
from atlasd.palette import terrain
from tests.miners.scars.story import cart
from tests.miners.test_likely_secrets import noise
from tests.receipts.scenario import signed

ODD = 'ü "odd"\nname'


def test_every_query_answers_before_the_first_commit(repository, g):
    repository.write({"a": "1\n"})
    repository.git("add", "a")
    assert "no commit yet" in g().out
    assert "+1" in g("diff").out
    assert g("log", "--json").json == {"commits": []}
    assert "No branch has a commit" in g("branches").out


def test_status_and_diff_tell_each_state_of_a_file_whatever_the_config(repository, g):
    lines = "".join(f"line {n}\n" for n in range(9))
    repository.commit({"old": lines, "part": "1\n", "gone": "x\n", ODD: b"\0a"})
    for setting in ("diff.noprefix=true", "color.ui=always", "status.showUntrackedFiles=no"):
        repository.git("config", *setting.split("="))
    repository.git("mv", "old", "new name")
    repository.write({"part": "2\n"})
    repository.git("add", "part")
    repository.write({"part": "2\n-- \x1b[2J\n", ODD: b"\0b", "fresh/a": "1\n"})
    (repository.root / "gone").unlink()
    files = g("status", "--json", root=repository.root / "fresh").json["files"]
    assert {f["path"]: (f["state"], f["change"], f["added"], f["removed"]) for f in files} == {
        "new name": ("staged", "renamed", 0, 0),
        "part": ("partly-staged", "modified", 2, 1),
        "gone": ("unstaged", "deleted", 0, 1),
        ODD: ("unstaged", "modified", 0, 0),
        "fresh/": ("untracked", "new", 0, 0),
    }
    shown = g("diff").out
    for words in (
        'ü "odd"\\nname (binary)',
        "new name (was old)",
        "+-- \\x1b[2J",
        "1 untracked file",
    ):
        assert words in shown
    [staged] = g("diff", "--staged", "part", "--json").json["files"]
    assert staged["patch"] == "@@ -1 +1 @@\n-1\n+2\n"
    assert "after --base" in g("diff", "main", code=2).err


def test_diff_hides_a_secret_and_can_start_where_the_branch_did(repository, g):
    repository.commit({"a": "1\n"})
    repository.git("switch", "-qc", "side")
    repository.commit({"a": f"ghp_{noise(36)}\n"})
    assert "No tracked file has changed" in g("diff").out
    assert "+ghp_[hidden]\n" in g("diff", "--base", "main").out


def test_a_shallow_clone_is_said_to_hide_landmines(repository, g, tmp_path):
    for number in range(2):
        repository.commit({"cart.py": cart(number)})
    clone = repository.clone(tmp_path / "clone", "--depth=1")
    clone.write({"cart.py": cart(2)})
    for args in (["status"], ["diff"], ["commit", "-am", "Change"]):
        assert "shallow" in g(*args, root=clone.root).err


def test_a_file_has_the_tier_of_its_scope(repository, g, monkeypatch):
    repository.commit({"src/api/deep/a": "1\n", "b": "1\n"})
    repository.write({"src/api/deep/a": "2\n", "b": "2\n"})
    signed(repository)
    policy, earned = Policy(**repository.config["trust"]), {"src/api/": Earned("T2", until=1)}
    tiers = Tiers(repository.repo, policy, 0, earned, mines=[])
    monkeypatch.setattr(terrain, "current_tiers", lambda *_: tiers)
    for verb in ("status", "diff"):
        assert [file["tier"] for file in g(verb, "--json").json["files"]] == ["T1", "T2"]


def test_log_marks_what_is_not_pushed_and_believes_only_trusted_receipts(repository, g, tmp_path):
    repository.commit({"a": "1\n"}, "Begin (#7)")
    clone = repository.clone(tmp_path / "clone")
    for name, key in (("own", None), ("foreign", SigningKey.generate())):
        clone.write({name: name})
        signed(clone, key=key)
        attach_receipt(clone.repo, clone.commit(message=name))
    commits = g("log", "--json", root=clone.root).json["commits"]
    assert [(each["pushed"], each["receipt"], each["pull_request"]) for each in commits] == [
        (False, "untrusted", None),
        (False, "passed", None),
        (True, None, 7),
    ]
    [line] = g("log", "origin/main..", "own", root=clone.root).out.splitlines()
    assert line.endswith("unpushed, receipt passed  own")
    assert "Begin" in g("log", "--grep", "begin (", root=clone.root).out
    assert "no revision" in g("log", "nothing", code=2).err


def test_branches_say_what_is_merged_ahead_or_gone(repository, g, tmp_path):
    repository.commit({"a": "1\n"})
    repository.git("branch", "done")
    repository.commit({"a": "2\n"})
    clone = repository.clone(tmp_path / "clone")
    clone.git("branch", "-q", "done", "origin/done")
    clone.git("branch", "-qrd", "origin/done")
    clone.git("switch", "-qc", "work", "origin/main")
    clone.commit({"a": "3\n"})
    _, first, *others = g("branches", root=clone.root).out.splitlines()
    assert all(words in first for words in ("* work", "1 ahead", "1 to push"))
    [done] = [row for row in others if "  done" in row]
    assert all(words in done for words in ("merged", "origin/done is gone"))
    remote = g("branches", "-r", "--json", root=clone.root).json["branches"]
    assert [each["name"] for each in remote] == ["origin/main"]
