"""From drift to alert, reroute, recall, repair and recovery, through the `atlas` command."""

import json
import re
import subprocess
import time
from datetime import date, timedelta

import pytest

from atlas_store.ledger import open_ledger
from atlasd.bench.tasks import store_task, stored_tasks
from atlasd.canary import records
from tests.builder import ATLAS, eventually
from tests.canary.scenes import variants
from tests.scripted_model import ModelServer, Stream, call, say

CAP, PRICE = 0.40, 3.0
"""In dollars: for a night, and for a million tokens."""
TESTS = "from shop import fee, total\n\n\ndef test_fee():\n    assert fee(3) == 5\n"
SOUND, BROKEN = "return price + 2", "return price - 2"
SHOP = f"def fee(price):\n    {SOUND}\n\n\ndef total(prices):\n    return 0\n"


class Provider(ModelServer):
    """It answers by what it is asked, and bills each call that it receives, answered or not."""

    def __init__(self, mood):
        super().__init__()
        self.mood, self.billed, self.stalls_at = mood, 0.0, None

    def step_for(self, body):
        tokens = len(json.dumps(body)) // 4
        self.billed += (tokens + 10) * PRICE / 1e6
        if not body.get("tools"):
            return Stream(say(f"I feel {self.mood}. " * 3), tokens=(tokens, 10, 0))
        asked = json.dumps([each for each in body["messages"] if each["role"] == "user"])
        step = sum(each["role"] == "assistant" for each in body["messages"])
        script = self.script(asked)
        finish = "stall" if len(self.turns) == self.stalls_at else "stop"
        return Stream(script[step] if script[step:] else say("Done."), finish, (tokens, 10, 0))

    def script(self, asked):
        if "Recall RN-" in asked:
            return [call("edit", path="shop.py", old=BROKEN, new=SOUND, plan="Add; test_fee.")]
        if "Say hello" in asked:
            return []
        if "Tidy the fee" in asked:
            return [call("edit", path="shop.py", old=SOUND, new=BROKEN)]
        if self.mood == "lost":
            return [call("glob", pattern=f"*.{number}") for number in range(30)]
        solve = call("edit", path="shop.py", old="return 0", new="return sum(prices)")
        return [call("read", path="shop.py"), solve] if self.mood == "good" else []

    def turn(self, mood):
        self.mood, self.version = mood, f"build-{mood}"


@pytest.fixture
def shop(repository, monkeypatch):
    """A project whose benchmark has 30 tasks, in a time zone where midnight is far off."""
    monkeypatch.setenv("TZ", f"NOON{time.gmtime().tm_hour - 12:+d}")
    project = '[project]\nname = "shop"\n[tool.pytest.ini_options]\n'
    repository.commit({"pyproject.toml": project, "shop.py": SHOP, "tests/test_shop.py": TESTS})
    repository.add_venv()
    test = "\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    fixed = {"shop.py": SHOP.replace("0", "sum(prices)"), "tests/test_shop.py": TESTS + test}
    repository.commit(fixed, "Fix the total of a basket, which is always zero")
    repository.atlas("bench", "mine", timeout=900)
    for task in variants(29, *stored_tasks(repository.repo)):
        store_task(repository.repo, task)
    return repository


def bind(home, main, spare):
    priced = {"price": {"input": PRICE, "output": PRICE}, "max_output_tokens": 500}
    roles = {
        "editor": main.role(model="main", fallbacks=["spare"], **priced),
        # With no price the canary leaves it alone, which halves this test's work.
        "spare": spare.role(model="spare"),
    }
    config = {
        "canary": {"enabled": True, "tasks": 5},
        "recall": {"on_drift": True},
        "agent": {"verify": False},
        "context": {"tokens": 0},
    }
    home.mkdir(exist_ok=True)
    (home / "models.yaml").write_text(json.dumps({"roles": roles}))
    (home / "config.yaml").write_text(json.dumps(config))


def a_day_earlier(text):
    days = re.compile(r"\d{4}-\d\d-\d\d")
    return days.sub(lambda day: str(date.fromisoformat(day[0]) - timedelta(days=1)), text)


def last_judged(repo):
    return [each for each in records.attempts(repo) if each.measures][-5:]


def pass_nights(repo, provider, *seeded):
    """Tonight passes, and then a night with each of these lists of attempts."""
    provider.billed = 0.0
    dated = {"canary_attempts": "night", "spend": "session", "canary_events": "detail"}
    for attempts in (*seeded, []):
        with open_ledger(repo) as ledger, ledger.transaction():
            for table, column in dated.items():
                query = f"SELECT DISTINCT {column} FROM {table} WHERE {column} NOTNULL ORDER BY 1"
                for (text,) in ledger.rows(query):
                    change = f"UPDATE {table} SET {column} = ? WHERE {column} = ?"
                    ledger.execute(change, (a_day_earlier(text), text))
        records.record_attempts(repo, attempts)


def run_night(shop, provider, *, code):
    night = shop.atlas("canary", "run", "--json", code=code, timeout=900).json
    assert 0 < provider.billed <= night["spent"] + 1e-9 <= CAP
    return next(each for each in night["turns"] if each["model"].endswith("main"))


def kill_in_a_call(shop, provider, *, after):
    def is_stalled():
        return len(provider.turns) >= provider.stalls_at

    provider.stalls_at = len(provider.turns) + after
    with subprocess.Popen([ATLAS, "canary", "run"], cwd=shop.root) as running:
        try:
            eventually(lambda: is_stalled() or running.poll() is not None, seconds=600)
        finally:
            running.kill()
    assert running.returncode == -9


def who_answers(shop):
    lines = shop.atlas("run", "--json", "Say hello", timeout=900).out.splitlines()
    return next(each["model"] for each in map(json.loads, lines) if each["type"] == "reply")


@pytest.mark.slow
def test_a_model_that_turns_bad_is_caught_routed_around_recalled_and_taken_back(shop, home):
    with Provider("good") as main, Provider("good") as spare:
        bind(home / ".atlas", main, spare)
        assert "passed 5 of 5" in shop.atlas("jobs", "run", "canary", timeout=900).out
        assert 0 < main.billed <= CAP
        good = last_judged(shop.repo)
        pass_nights(shop.repo, main, *[good] * 9)

        # It turns bad, and writes a bug that nobody checks. One bad night raises nothing.
        main.turn("bad")
        shop.atlas("run", "--permission-mode", "accept-edits", "Tidy the fee", timeout=900)
        shop.commit(message="Tidy the fee")
        main.billed = 0.0
        assert run_night(shop, main, code=0)["passed"] == 0
        pass_nights(shop.repo, main, last_judged(shop.repo))

        # The third night is killed in its third task. The first two are not done again.
        earlier = len(main.turns)
        kill_in_a_call(shop, main, after=3)
        assert run_night(shop, main, code=1)["judged"] == 5
        assert len(main.turns) - earlier == 6

        (alert,) = shop.atlas("canary", "alerts", "--json").json["alerts"]
        assert [each["kind"] for each in alert["events"]] == ["alert", "reroute", "recall"]
        assert "the provider updated the model" in alert["inferences"][0]
        shop.atlas("canary", "alerts", "--share", alert["id"], "--out", home / "card.md")
        card = (home / "card.md").read_text()
        assert "pass rate from 100% to 0%" in card
        assert not any(private in card for private in ("shop", "basket", "127.0.0.1"))
        for command in ("status", "doctor"):
            shown = " ".join(shop.atlas(command, code=None).out.split())
            assert "editor is rerouted to openai-compatible/spare" in shown
        assert who_answers(shop) == "spare"

        (recall,) = shop.atlas("recall", "list", "--json").json["recalls"]
        assert (recall["id"], recall["state"]) == (alert["events"][-1]["recall"], "proposed")
        done = shop.atlas("recall", "resume", recall["id"], "--yes", "--json", timeout=900).json
        assert [(each["path"], each["status"]) for each in done["hunks"]] == [
            ("shop.py", "repaired")
        ]
        (repair,) = done["repairs"]
        assert repair["model"].endswith("spare")
        assert SOUND in shop.git("show", f"{repair['branch']}:shop.py")
        assert BROKEN in shop.read("shop.py")

        # Going round in circles, it would spend without end. A kill buys it nothing.
        pass_nights(shop.repo, main)
        main.turn("lost")
        kill_in_a_call(shop, main, after=20)
        assert run_night(shop, main, code=1)["note"] == "The night's cap was reached."
        assert main.billed > CAP * 0.75

        pass_nights(shop.repo, main, good, good)
        main.turn("good")
        assert run_night(shop, main, code=0)["passed"] == 5
        (alert,) = shop.atlas("canary", "alerts", "--json").json["alerts"]
        assert (alert["state"], alert["in_force"]) == ("recovered", False)
        assert who_answers(shop) == "main"
