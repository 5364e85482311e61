import sys

import pytest

from atlas_miners.scars.known import known_landmines
from atlas_miners.scars.stored import is_mined
from atlas_miners.scars.survey import survey
from atlas_miners.scars.touched import touched_landmines
from atlas_miners.sentinel import Subject
from atlas_store.change import staged_change, working_change
from tests.builder import run
from tests.miners.scars.story import cart, scarred

HEADER = "import os\nimport re\n"


def places(landmines):
    return [(each.path, each.start_line, each.end_line) for each in landmines]


def known(repository):
    repository.git("add", "-A")
    return known_landmines(repository.repo, Subject.staged(repository.repo).patch_from("HEAD"))


@pytest.fixture(autouse=True)
def _scarred(repository):
    scarred(repository)


def test_the_fresh_and_the_cheap_way_agree_on_what_a_change_touches(repository):
    cases = {
        HEADER + cart(99): [("cart.py", 3, 7)],
        cart(3).replace("+ fee\n", "+ fee\n    audit()\n"): [("cart.py", 1, 5)],
        cart(3).split("\n\n\n")[1]: [("cart.py", 1, 5)],
        HEADER + cart(3).replace("title", "upper"): [],
        cart(3).replace("    fee =", "    # Rounded.\n    fee ="): [],
    }
    for text, expected in cases.items():
        repository.write({"cart.py": text})
        change = working_change(repository.repo)
        fresh = touched_landmines(repository.repo, repository.config, change).landmines
        assert places(fresh) == places(known(repository)) == expected, text


def test_depth_and_brackets_are_code_and_a_formatters_work_is_not(repository):
    survey(repository.repo, repository.config)
    cases = {
        ("    return reduced", "        return reduced"): True,
        ("reduced + fee", "reduced() + fee"): True,
        ("(subtotal, discount)", "(\n        subtotal,\n        discount,\n    )"): False,
        ("(subtotal, discount)", "( subtotal,discount )  # Once (only)."): False,
    }
    for edit, touches in cases.items():
        repository.write({"cart.py": cart(3).replace(*edit)})
        assert bool(known(repository)) is touches, edit


def test_a_staged_change_counts_and_not_what_lies_unstaged_beside_it(repository):
    repository.git("mv", "cart.py", "basket.py")
    repository.write({"basket.py": cart(99)})
    repository.git("add", "-A")
    repository.write({"basket.py": HEADER + cart(3)})
    found = touched_landmines(repository.repo, repository.config, staged_change(repository.repo))
    assert places(found.landmines) == [("basket.py", 1, 5)]


def test_the_hook_follows_lines_that_have_moved_since_the_last_mining(repository):
    assert not is_mined(repository.repo)
    assert known(repository) is None
    repository.write({"cart.py": "\n" * 20 + cart(3)})
    survey(repository.repo, repository.config)
    repository.commit({"cart.py": HEADER * 5 + cart(3)})
    repository.write({"cart.py": "import sys\n" + HEADER * 5 + cart(3)})
    assert known(repository) == []
    repository.write({"cart.py": HEADER * 5 + cart(99)})
    assert places(known(repository)) == [("cart.py", 11, 15)]


def test_a_new_worktree_knows_the_landmines_of_the_main_one(repository, tmp_path):
    survey(repository.repo, repository.config)
    linked = repository.worktree(tmp_path / "linked")
    linked.write({"cart.py": cart(99)})
    assert is_mined(linked.repo)
    assert places(known(linked)) == [("cart.py", 1, 5)]


def test_the_hooks_way_imports_nothing_heavy(repository):
    code = "import sys, atlas_miners.scars.known, atlasd.scars_text; print(*sys.modules)"
    loaded = run(sys.executable, "-c", code, cwd=repository.root).out.split()
    assert not {"apsw", "click", "numpy", "tree_sitter"} & set(loaded)
