import time

import pytest

from tests.miners.scars.story import cart, scarred


def test_scars_shows_a_landmine_until_it_is_dismissed(repository):
    fixes = scarred(repository)
    out = repository.atlas("scars").out
    assert "⚠⚠  cart.py:1  total  3 fixes, the last on" in out
    assert f"{fixes[-1][:10]}  fix  Fix the fee, take 3 (Ada)" in out
    assert "Ask Ada (4 commits" in out
    repository.write({"cart.py": "import os\n" + cart(99)})
    [touched] = repository.atlas("scars", "--diff", "--json").json["landmines"]
    assert (touched["symbol"], touched["start_line"], touched["level"]) == ("total", 2, 2)
    repository.atlas("scars", "dismiss", "cart.py:3", "--reason", "Now tested")
    ranked = repository.atlas("scars", "cart.py", "--all", "--json").json["landmines"]
    assert {each["symbol"]: (each["level"], each["dismissed"]) for each in ranked} == {
        "total": (0, "Now tested"),
        "label": (0, None),
    }
    repository.atlas("scars", "dismiss", "total", "--undo")
    assert "1 landmine in 10 commits" in repository.atlas("jobs", "run", "scars").out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nowhere.py"], "no nowhere.py"),
        (["--diff", "--all"], "does not go with"),
        (["dismiss", "total", "--reason", " "], "takes a reason"),
        (["dismiss", "total", "--reason", "Why not"], "no function with scars"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(repository, words, said):
    assert said in repository.atlas("scars", *words, code=2).err


def history(repository, culprit):
    """A commit a week for three years, each fixing one of twenty functions."""
    versions, stream = [0] * 20, []
    for week in range(160):
        versions[culprit(week)] = week
        text = "".join(f"def f{n}(x):\n    return g{n}(x, {v})\n" for n, v in enumerate(versions))
        when = int(time.time()) - (160 - week) * 7 * 86400
        stream += [
            f"commit refs/heads/main\ncommitter A <a@example.org> {when} +0000\ndata 6\nFix it",
            f"M 100644 inline a.py\ndata {len(text)}\n{text}",
        ]
    repository.git("fast-import", "--quiet", stdin="\n".join(stream))
    repository.git("reset", "-q", "--hard")


def test_the_backtest_credits_a_map_that_predicts(repository):
    history(repository, lambda week: 17 + week % 2)
    result = repository.atlas("scars", "backtest", "--json").json
    assert (len(result["cuts"]), result["fixes"], result["caught"]["value"]) == (2, 105, 1)
    assert {each["name"]: each["verdict"] for each in result["baselines"]} == dict.fromkeys(
        ("random", "longest_first", "file_churn"), "beaten"
    )


def test_the_backtest_says_so_when_the_map_loses(repository):
    history(repository, lambda week: (159 - week) // 53 * 4 + week % 4)
    assert repository.atlas("scars", "backtest").out.startswith("DOES NOT BEAT THE BASELINES")


def test_the_backtest_claims_nothing_of_a_young_repository(repository):
    assert repository.atlas("scars", "backtest", code=3).out.startswith("TOO LITTLE HISTORY")
