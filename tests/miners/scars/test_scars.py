import time

import pytest

from atlas_miners.scars import mining
from atlas_miners.scars.dismissals import dismiss, find_landmine
from atlas_miners.scars.survey import survey
from atlas_receipts import records
from atlas_store.index import discard_index
from tests.builder import Repository
from tests.miners.scars.story import ADA, cart, days_ago, scarred
from tests.outside_agent import Agent
from tests.receipts.scenario import FAILING, signed

LABEL = cart(0).split("\n\n\n")[1]
YEAR = 365 * 86400


def mapped(repository, as_of=None):
    found = survey(repository.repo, repository.config, as_of)
    return {each.symbol: each for each in found.landmines}


def kinds(repository, symbol="total"):
    return [each.kind for each in mapped(repository)[symbol].evidence]


@pytest.fixture
def shop(repository):
    repository.commit({"cart.py": cart(0)}, "Add the cart", date=days_ago(300), author=ADA)
    return repository


def test_a_function_that_was_fixed_thrice_is_alarming_and_its_neighbour_is_not(repository):
    fixes = scarred(repository)
    repository.git("remote", "add", "origin", "git@github.com:shop/cart.git")
    total, label = mapped(repository).values()
    assert (total.symbol, total.start_line, total.end_line, total.level) == ("total", 1, 5, 2)
    assert [(each.commit, each.kind) for each in total.evidence[:3]] == [
        (commit, "fix") for commit in reversed(fixes)
    ]
    assert (total.evidence[3].subject, total.evidence[3].kind) == ("Add the cart", "blamed")
    assert total.evidence[0].link == f"https://github.com/shop/cart/commit/{fixes[-1]}"
    assert [(each.name, each.commits) for each in total.experts] == [("Ada", 4)]
    assert (label.level, label.evidence) == (0, ())


def test_scars_fade_and_those_after_the_date_do_not_count(repository):
    scarred(repository)
    levels = [mapped(repository, time.time() + years * YEAR)["total"].level for years in (2, 9)]
    assert levels == [1, 0]
    assert mapped(repository, time.time() - 35 * 86400)["total"].evidence == ()


def test_each_kind_of_scar_is_told_apart(shop):
    shop.commit({"cart.py": cart(1)}, "Raise the fee", date=days_ago(100))
    shop.commit({"cart.py": cart(2)}, "Fix the fee", date=days_ago(98))
    shop.commit({"cart.py": cart(3)}, "Hotfix the fee", date=days_ago(70))
    shop.commit({"cart.py": cart(4)}, "Lower the fee", date=days_ago(50))
    shop.commit({"cart.py": cart(3)}, "Try the old way", date=days_ago(40))
    shop.git("revert", "--no-edit", shop.commit({"cart.py": cart(5)}, "Waive the fee"))
    expected = ["revert", "blamed", "revert", "blamed", "hotfix", "quick_fix", "blamed"]
    assert kinds(shop) == expected


def test_typos_comments_layout_and_listed_commits_leave_no_scar(shop):
    shop.commit({"cart.py": cart(1)}, "Fix typo")
    commented = cart(1).replace("    fee =", "    # It is rounded.\n    fee =")
    shop.commit({"cart.py": commented}, "Fix the fee")
    wrapped = commented.replace("(subtotal, 1)", "(\n        subtotal,\n        1,\n    )")
    shop.commit({"cart.py": wrapped.replace("\n", "\r\n")}, "Fix a long line")
    shop.write({".git-blame-ignore-revs": shop.commit({"cart.py": cart(2)}, "Fix everything")})
    assert kinds(shop) == []


def test_scars_outlast_uncommitted_changes_of_line_ends(shop):
    shop.commit({"cart.py": cart(1)}, "Fix the fee")
    shop.write({"cart.py": "\ufeff" + cart(1).replace("\n", "\r\n")})
    assert kinds(shop) == ["fix", "blamed"]


def test_a_sweep_and_a_function_that_a_fix_adds_leave_no_scar(shop):
    def many(n):
        return "".join(f"def step_{i}(x):\n    return x + {i * 100 + n}\n\n" for i in range(11))

    shop.commit({"steps.py": many(0)}, "Fix the order of steps")
    shop.commit({"steps.py": many(1)}, "Fix every step")
    assert not any(each.evidence for each in mapped(shop).values())


def test_scars_follow_a_function_through_renames_and_moves(shop):
    fix = shop.commit({"cart.py": cart(1)}, "Fix the fee")
    shop.git("mv", "cart.py", "basket.py")
    shop.commit(message="Rename the file")
    shop.commit({"basket.py": cart(1).replace("def total", "def amount")}, "Rename the function")
    method = "".join(f"    {line}\n" for line in shop.read("basket.py").split("\n")[:5])
    shop.commit({"basket.py": LABEL, "till.py": f"class Till:\n{method}"}, "Move it")
    shop.write({"till.py": "", "new/desk.py": f"import os\n\n\nclass Desk:\n{method}"})
    found = mapped(shop)
    moved = found["Desk.amount"]
    assert (moved.path, moved.start_line, moved.evidence[0].commit) == ("new/desk.py", 5, fix)
    assert found["label"].evidence == ()


def test_a_scar_stays_when_the_mended_line_is_gone_but_not_when_the_function_is(shop):
    shop.commit({"cart.py": cart(1)}, "Fix the fee")
    shop.commit({"cart.py": cart(1).replace("    fee = handling_fee(subtotal, 1)\n", "")})
    assert kinds(shop) == ["fix", "blamed"]
    shop.commit({"cart.py": f"def weigh(box):\n    mass = box.read()\n    yield mass\n\n\n{LABEL}"})
    assert kinds(shop, "weigh") == kinds(shop, "label") == []


def test_both_sides_of_a_merge_keep_their_scars_and_a_draft_leaves_none(shop):
    shop.git("remote", "add", "origin", "https://github.com/shop/cart")
    shop.git("switch", "-qc", "topic")
    shop.commit({"cart.py": "import os\n\n\n" + cart(1)}, "Fix the fee")
    shop.commit({"cart.py": "import os\n\n\n" + cart(2)}, "Fix that again")
    shop.git("switch", "-q", "main")
    shop.commit({"cart.py": cart(0).replace("title", "upper") + "\n\nX = 1\n"}, "Fix the label")
    shop.git("merge", "-q", "-m", "Merge pull request #7 from ada/topic", "topic")
    found = mapped(shop)
    assert [each.subject for each in found["total"].evidence] == ["Fix the fee", "Add the cart"]
    assert [each.subject for each in found["label"].evidence] == ["Fix the label", "Add the cart"]
    assert found["total"].evidence[0].link == "https://github.com/shop/cart/pull/7"


def test_only_new_commits_are_mined_and_that_equals_a_rebuild(shop, monkeypatch):
    shop.commit({"cart.py": cart(1)}, "Fix the fee")
    mapped(shop)
    shop.commit({"cart.py": cart(2)}, "Fix it on a commit that is then rewritten")
    mapped(shop)
    shop.git("commit", "-q", "--amend", "-m", "Fix it for good")
    read, edits_of = [], mining.edits_of
    monkeypatch.setattr(mining, "edits_of", lambda patch: read.append(patch) or edits_of(patch))
    now = time.time() + 1
    incremental = mapped(shop, now)
    assert len(read) == 1
    discard_index(shop.repo)
    assert mapped(shop, now) == incremental


def test_alarming_levels_are_rare_however_much_is_scarred(repository):
    def file(i, n):
        return cart(n).replace("total", f"sum_{i}")

    repository.commit({f"part{i}.py": file(i, 0) for i in range(15)})
    for n in (1, 2):
        for first in range(0, 15, 3):
            repository.commit(
                {f"part{i}.py": file(i, n) for i in range(first, first + 3)}, "Hotfix"
            )
    levels = [each.level for each in mapped(repository).values()]
    assert levels == [2] * 12 + [1] * 3 + [0]


def test_the_ledger_adds_failed_claims_and_reverted_agent_work(shop):
    shop.write({"cart.py": cart(0).replace("title", "upper")})
    signed(shop, FAILING)
    [record] = records.on_base(shop.repo, shop.repo.head(), 1)
    records.attach(shop.repo, shop.commit(message="Shout"), record)
    Agent(shop).edit("cart.py", "handling_fee(subtotal, 0)", "express_surcharge(subtotal, items)")
    shop.git("revert", "--no-edit", shop.commit(message="Charge more"))
    found = mapped(shop)
    assert [each.kind for each in found["total"].evidence] == ["agent_revert", "blamed"]
    assert [(each.kind, each.subject) for each in found["label"].evidence] == [
        ("failed_claim", "Shout (mutation_touched failed)")
    ]


def test_the_revert_of_a_commit_that_names_an_agent_is_an_agents_revert(shop):
    message = "Shout\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
    shouted = shop.commit({"cart.py": cart(0).replace("title", "upper")}, message)
    shop.git("revert", "--no-edit", shouted)
    assert mapped(shop)["label"].evidence[0].kind == "agent_revert"


def test_a_dismissal_follows_a_rename_and_ends_with_the_next_scar(repository):
    scarred(repository)
    landmine = find_landmine(repository.repo, list(mapped(repository).values()), "total")
    dismiss(repository.repo, landmine, "Rewritten")
    repository.commit({"cart.py": cart(3).replace("def total", "def amount")})
    found = mapped(repository)["amount"]
    assert (found.level, found.dismissed) == (0, "Rewritten")
    repository.commit({"cart.py": cart(4).replace("def total", "def amount")}, "Fix it again")
    assert mapped(repository)["amount"].level >= 2


def test_little_history_raises_no_alarm_and_says_so(repository):
    repository.write({"cart.py": cart(0)})
    assert survey(repository.repo, repository.config).caveats == ("There is no commit yet.",)
    for n in range(4):
        repository.commit({"cart.py": cart(n)}, "Hotfix")
    found = survey(repository.repo, repository.config)
    assert found.landmines[0].level == 1
    assert "too few" in found.caveats[0]


@pytest.mark.parametrize(
    ("option", "word"), [("--depth=1", "shallow"), ("--filter=blob:none", "partial")]
)
def test_a_clone_without_the_history_claims_nothing(shop, tmp_path, option, word):
    shop.commit({"cart.py": cart(1)}, "Fix the fee")
    shop.git("config", "uploadpack.allowFilter", "true")
    clone = shop.clone(tmp_path / "clone", option)
    found = survey(clone.repo, clone.config)
    assert [(each.level, each.evidence, each.experts) for each in found.landmines] == [
        (0, (), ())
    ] * 2
    assert word in found.caveats[0]


def test_odd_names_messages_settings_and_hashes_change_nothing(tmp_path):
    odd = Repository.create(tmp_path / "odd", "--object-format=sha256")
    path = 'caf\u00e9 "x"/\u043a a.py'
    for setting in ("diff.noprefix=true", "diff.external=false", "color.ui=always"):
        odd.git("config", *setting.split("="))
    mailmap = "Ada Lovelace <ada@new.example> <ada@example.org>\n"
    first = odd.commit({path: cart(0), ".mailmap": mailmap}, date=days_ago(50), author=ADA)
    odd.git("update-index", "--add", "--cacheinfo", f"160000,{first},module.py")
    (odd.root / "module.py").mkdir()
    message = f"Fix it\n\ndiff --git a/x.py b/x.py\n@@ -1 +1 @@\n{first}\ncommit {first}"
    fix = odd.commit({path: cart(1)}, message, author=ADA)
    odd.git("switch", "-q", "--detach")
    for checkout in (odd, odd.worktree(tmp_path / "linked")):
        total = mapped(checkout)["total"]
        assert (total.path, [each.commit for each in total.evidence]) == (path, [fix, first])
        assert [(each.name, each.email) for each in total.experts] == [
            ("Ada Lovelace", "ada@new.example")
        ]


def test_a_revert_of_a_commit_outside_the_history_counts_and_a_version_bump_does_not(shop):
    shop.commit({"cart.py": cart(1)}, f"Back it out\n\nThis reverts commit {'1' * 40}.")
    shop.commit({"cart.py": cart(2)}, "Bump the version")
    shop.commit({"cart.py": cart(1)}, "Back to development")
    assert kinds(shop) == ["revert", "blamed"]


def test_other_languages_have_scars_and_tests_have_none(repository):
    def files(n):
        return {
            "a.go": f"package a\n\nfunc Sum() int {{\n\treturn add({n})\n}}\n",
            "b.js": f"exports.send = function () {{\n  return write({n});\n}};\n",
            "test_c.py": f"def test_it():\n    assert run({n})\n",
        }

    repository.commit(files(0))
    repository.commit(files(1), "Fix the sums")
    found = {each.path: bool(each.evidence) for each in mapped(repository).values()}
    assert found == {"a.go": True, "b.js": True, "test_c.py": False}
