import pytest

from tests.builder import configure_user
from tests.scripted_model import FakeModels, say

pytestmark = pytest.mark.slow
BEFORE = "def fee(total):\n    return total * 2\n\n\ndef old():\n    return 1\n"
GUARD = "    if total is None or total < 0:\n        raise ValueError('the total is not valid')\n"
TEST = "from shop import fee\n\n\ndef test_fee():\n    assert fee(2) > 0\n"


def test_it_gathers_every_check_and_a_models_comments(repository, review, home):
    # Under load a survivor could run out of time, which counts as caught.
    configure_user(home, "polygraph: {timeout_factor: 100}\n")
    repository.commit({"shop.py": BEFORE, "test_shop.py": TEST, "notes.txt": ""})
    for number in range(9):
        fixed = BEFORE.replace("* 2", f"* {number + 3}")
        repository.commit({"shop.py": fixed, "notes.txt": f"{number}\n"}, "Fix a crash in fee")
    guarded = {"shop.py": fixed.replace(":\n", f":\n{GUARD}", 1), "notes.txt": "guard\n"}
    guard = repository.commit(guarded, "Fix a negative total", author="Other <other@example.org>")
    repository.add_venv()
    repository.write({"shop.py": "def fee(total):\n    return total * 11 + 1\n"})
    models = FakeModels(say("shop.py:2: The fee is off by one.\nshop.py:40: No such line."))
    found = review("--local", "--json", models=models, code=1).json
    assert [each["symbol"] for each in found["landmines"]] == ["fee"]
    assert [each["reverses"] for each in found["reversals"]] == [guard]
    assert [each["path"] for each in found["warnings"]] == ["notes.txt"]
    assert (found["survivors"]["status"], found["api"]["status"]) == ("fail", "fail")
    assert [each["line"] for each in found["opinion"]["comments"]] == [2]
    assert "    2 +    return total * 11 + 1" in models.requests[0].messages[0].text
    shown = review("--local", "--accept", "old", code=1).out
    assert "1 difference accepted" in shown
    assert shown.startswith("FINDINGS") and "no test notices" in shown and "OPINION" not in shown


def test_a_change_that_could_not_be_checked_is_not_called_clean(repository, review):
    repository.commit({"README.md": "One.\n", "shop.py": BEFORE})
    repository.commit({"README.md": "Two.\n"})
    assert review("--local").out.startswith("CLEAN")
    repository.add_venv()
    repository.write({"shop.py": BEFORE.replace("2", "3"), "test_shop.py": "import missing\n"})
    young = review("--local", code=3)
    assert young.out.startswith("UNCHECKED")
    assert "commits" in young.err and "no landmine" not in young.out
