import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.forge import Forge, pull_request_in
from atlas_miners.patches import parse_patch
from atlas_miners.sentinel import Subject, watch
from atlasd.hooks.commit_checks import check_commit
from tests.builder import Repository, run
from tests.outside_agent import function, functions

COLLEAGUE = "Colleague <colleague@example.org>"
OLD = functions("first", "second", "third")
FIXED = OLD.replace("price_of_second(order)", "price_of_second(order) or 0")
GUARD = "if order is None:\n    warn_of_missing_order()\n    raise MissingOrder\n"


@pytest.fixture
def shop(repository):
    repository.commit({"shop.py": OLD}, date="2020-01-01T00:00Z")
    return repository


def reversed_by(repository, files):
    repository.write(files)
    repository.git("add", "-A")
    return {each.shipped.id for each in watch(Subject.staged(repository.repo), 90).findings}


def test_the_command_names_the_author_the_commit_the_pull_request_and_the_lines(shop):
    shop.git("remote", "add", "origin", "https://user:token@github.com/team/shop.git")
    shop.git("switch", "-c", "fix")
    fix = shop.commit({"shop.py": FIXED}, "Mend \x1b[31mthe price", author=COLLEAGUE)
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "fix", "-m", "Merge pull request #12 from team/fix")
    assert "nothing is staged" in shop.atlas("sentinel").out
    shop.commit({"shop.py": OLD + functions("fourth", "fifth"), "other.py": function("other")})
    (found,) = shop.atlas("sentinel", "HEAD", "--json", code=1).json["findings"]
    assert (found["path"], found["reverses"], found["author"]) == ("shop.py", fix, "Colleague")
    assert found["link"] == "https://github.com/team/shop/pull/12"
    said = shop.atlas("sentinel", "HEAD", code=1).out
    assert "-    total = price_of_second(order) or 0" in said
    assert "\x1b" not in said


def test_a_stale_copy_undoes_every_commit_since_it_was_taken(shop):
    first = shop.commit({"shop.py": FIXED}, author=COLLEAGUE)
    second = shop.commit({"shop.py": GUARD + FIXED.replace("or 0", "or 1")}, author=COLLEAGUE)
    assert reversed_by(shop, {"shop.py": OLD + function("mine")}) == {first, second}


def test_one_dropped_line_of_a_larger_commit_counts_if_it_is_a_statement(shop):
    statements = ["user.save()", "require_admin(user)", "raise Denied", "break", "*count = 0;"]
    inert = ["import os", "from a import b", "use a::b;", "const a = require('a')", "ITEM,", "# So"]
    lines = {f"file{n}.py": line for n, line in enumerate(statements + inert)}
    before = {name: function(name[:-3]) for name in lines}
    shop.commit(before)
    after = {name: f"{line}\n{before[name]}" for name, line in lines.items()}
    shop.commit({**after, "other.py": GUARD}, author=COLLEAGUE)
    shop.write(before)
    shop.git("add", "-A")
    found = watch(Subject.staged(shop.repo), 90).findings
    assert {lines[each.path] for each in found} == set(statements)


def test_work_is_followed_through_a_rename_to_an_odd_name(shop):
    fix = shop.commit({"shop.py": FIXED}, author=COLLEAGUE)
    shop.git("mv", "shop.py", name := 'a "b" é.py')
    shop.commit(message="diff --git a/x b/x\n\n@@ -1 +1 @@", author=COLLEAGUE)
    for setting in ("diff.noprefix=true", "diff.external=false", "color.ui=always"):
        shop.git("config", *setting.split("="))
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{fix},submodule")
    (shop.root / "submodule").mkdir()
    assert reversed_by(shop, {name: OLD}) == {fix}


@pytest.mark.parametrize(
    "files",
    [
        {"shop.py": OLD + GUARD},
        {"shop.py": OLD, "guards.py": GUARD.replace("    ", "\t")},
        {"shop.py": GUARD.replace("order()", "order(\n    )").replace("\n", "\r\n") + OLD},
        {"shop.py": functions("rewritten", "anew")},
    ],
    ids=["moved", "moved to another file", "reformatted", "rewritten"],
)
def test_other_changes_to_a_colleagues_lines_raise_no_alarm(shop, files):
    guard = shop.commit({"shop.py": GUARD + OLD}, author=COLLEAGUE)
    assert reversed_by(shop, files) == set()
    shop.git("reset", "--hard")
    assert reversed_by(shop, {"shop.py": OLD}) == {guard}


def test_ones_own_work_old_work_and_an_explicit_revert_raise_no_alarm(shop):
    shop.commit({"shop.py": GUARD + OLD}, author=COLLEAGUE, date="2020-02-01T00:00Z")
    assert reversed_by(shop, {"shop.py": OLD}) == set()
    mailmap = "Test <test@example.org> <alias@example.org>\n"
    shop.commit({"shop.py": FIXED, ".mailmap": mailmap}, author="Alias <alias@example.org>")
    assert reversed_by(shop, {"shop.py": OLD}) == set()
    shop.commit({"shop.py": GUARD + FIXED}, author=COLLEAGUE)
    shop.git("revert", "--no-commit", "HEAD")
    assert reversed_by(shop, {}) == set()
    shop.git("commit", "--no-edit")
    assert "explicit revert" in shop.atlas("sentinel", "HEAD").out


def test_reverted_code_is_remembered_for_longer(shop):
    shop.commit({"shop.py": GUARD + OLD}, date="2020-02-01T00:00Z")
    revert = shop.commit({"shop.py": OLD}, "Revert it", author=COLLEAGUE, date="2020-02-02T00:00Z")
    shop.commit({"shop.py": GUARD + OLD}, date="2020-09-01T00:00Z")
    (found,) = shop.atlas("sentinel", "HEAD", "--json", code=1).json["findings"]
    assert (found["reverses"], found["kind"]) == (revert, "brings_back")


def test_a_conflict_resolved_the_wrong_way_is_found_and_the_other_sides_revert_is_not(shop):
    shop.commit({"guards.py": GUARD}, author=COLLEAGUE)
    shop.git("switch", "-c", "theirs")
    fix = shop.commit({"shop.py": FIXED, "guards.py": ""}, author=COLLEAGUE)
    shop.git("switch", "main")
    mine = OLD.replace("log_second(total)", "log_second(total, order)")
    shop.commit({"shop.py": mine})
    shop.git("merge", "theirs", code=1)
    assert reversed_by(shop, {"shop.py": mine}) == {fix}
    assert (
        reversed_by(shop, {"shop.py": mine.replace("second(order)\n", "second(order, 0)\n")})
        == set()
    )
    both = FIXED.replace("log_second(total)", "log_second(total, order)")
    assert reversed_by(shop, {"shop.py": both}) == set()


@pytest.mark.parametrize("replay", [("rebase", "main", "mine"), ("cherry-pick", "mine")])
def test_a_conflict_of_a_replayed_commit_resolved_the_wrong_way_is_found(shop, replay):
    shop.git("switch", "-c", "mine")
    shop.commit({"shop.py": (mine := OLD.replace("second(order)\n", "second(order, 1)\n"))})
    shop.git("switch", "main")
    fix = shop.commit({"shop.py": FIXED}, author=COLLEAGUE)
    shop.git(*replay, code=1)
    assert reversed_by(shop, {"shop.py": mine}) == {fix}
    assert reversed_by(shop, {"shop.py": mine.replace("(order, 1)", "(order, 1) or 0")}) == set()


def test_work_that_was_applied_again_is_undone_and_not_brought_back(shop):
    shop.commit({"shop.py": FIXED}, 'Reapply "Mend"\n\nThis reverts commit 1a.', author=COLLEAGUE)
    shop.write({"shop.py": OLD})
    shop.git("add", "-A")
    (found,) = watch(Subject.staged(shop.repo), 90).findings
    assert not found.shipped.is_revert


def test_the_hook_warns_and_blocks_only_by_policy(shop, tmp_path):
    shop.commit({"shop.py": FIXED}, author=COLLEAGUE)
    linked = shop.worktree(tmp_path / "linked")
    shop.atlas("init", "--yes")
    shop.write({"shop.py": OLD, ".atlas/policies.yaml": "sentinel: {block: true}\n"})
    assert "Colleague" in run("git", "commit", "-am", "Mine", cwd=shop.root, code=1).err
    shop.write({".atlas/policies.yaml": ""})
    assert "goes ahead" in run("git", "commit", "-am", "Mine", cwd=shop.root).err
    linked.write({"shop.py": OLD})
    german = {"LC_ALL": "de_DE.UTF-8", "LANGUAGE": "de"}
    assert "Colleague" in run("git", "commit", "-mMine", "shop.py", cwd=linked.root, env=german).err


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_that_lacks_the_history_claims_nothing(shop, tmp_path, option, capsys):
    shop.commit({"shop.py": FIXED}, author=COLLEAGUE)
    shop.commit({"shop.py": GUARD + FIXED}, author=COLLEAGUE)
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone(tmp_path / "clone", option)
    clone.write({"shop.py": GUARD + OLD + "\n"})
    clone.git("add", "-A")
    answer = clone.atlas("sentinel", "--json", code=3).json
    assert answer["findings"] == []
    assert "lacks" in answer["caveats"][0]
    clone.write({".atlas/policies.yaml": "sentinel: {block: true}\n"})
    assert not check_commit(clone.repo, None)
    assert "could not check it all" in capsys.readouterr().err


def test_it_works_before_the_first_commit_and_with_sha256_and_a_detached_head(tmp_path):
    shop = Repository.create(tmp_path / "shop", "--object-format=sha256")
    assert reversed_by(shop, {"shop.py": OLD}) == set()
    shop.commit()
    fix = shop.commit({"shop.py": FIXED}, author=COLLEAGUE)
    shop.git("switch", "--detach")
    assert reversed_by(shop, {"shop.py": OLD}) == {fix}


LINES = st.lists(
    st.sampled_from([b"-- a/x", b"++ b/x", b"@@ -1 +1 @@", b"diff --git a", b"", b"\r"])
)


@given(LINES, LINES)
def test_no_line_of_content_passes_for_a_header(removed, added):
    body = b"".join(sign + x + b"\n" for sign, xs in ((b"-", removed), (b"+", added)) for x in xs)
    (file,) = parse_patch(
        b"diff --git a/f g b/f g\n--- a/f g\t\n+++ b/f g\t\n@@ -3 +4 @@ x\n" + body
    )
    assert file[:3] == ("f g", "f g", [(3, removed, 4, added)])


@pytest.mark.parametrize(
    ("message", "number"),
    [
        ("Mend it (#7)\n\nAs in (#3)", 7),
        ("Merge x\n\nSee merge request a/b!9", 9),
        ("Fix #4", None),
    ],
)
def test_pull_requests_are_read_from_what_forges_write(message, number):
    assert pull_request_in(message) == number


def test_a_remote_of_an_unknown_kind_gives_no_link(repository):
    repository.git("remote", "add", "origin", "git@example.org:team/shop.git")
    assert Forge.of(repository.repo) is None
    repository.git("remote", "add", "upstream", "ssh://git@gitlab.example.org:22/a/b/c.git")
    assert Forge.of(repository.repo).link("f0") == "https://gitlab.example.org/a/b/c/-/commit/f0"
