"""What each release stored opens whole through today's `atlas`, and a newer format is refused."""

import json
import re
import shlex
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from atlas_store.ledger import open_ledger
from tests.builder import run
from tests.outside_agent import Agent
from tests.released import archive
from tests.scripted_model import ModelServer, call, say

pytestmark = pytest.mark.slow

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/ledger.sql"))
UNASKED = ("--permission-mode", "accept-edits")
TEXTS = "shop/.git/atlas/session-texts/*"
NEWER_FILES = {
    f"{TEXTS}/transcript.jsonl": "session list",
    f"{TEXTS}/goal.json": "goal resume",
    f"{TEXTS}/flow.json": "flow status",
    "shop/.git/atlas/copies/*/copy.json": "task list",
    "shop/.git/atlas/copies/*/task.json": "task list",
    "shop/.atlas/config.yaml": "config set agent.max_steps 5",
    "shop/.atlas/policies.yaml": "trust",
    "shop/.atlas/flows/fix.yaml": "flow fix Mend it --yes",
    "shop/.atlas/codemods/warning.yaml": "do warning --yes",
    "shop/.atlas/agents/pricing.md": "agents show pricing",
    "home/.atlas/coach.json": "coach dismiss repeated-edit --undo",
    "home/.atlas/logbook.json": "logbook now",
    "home/.atlas/logbook-index.json": "logbook now",
}
NEWER_IN_LEDGER = {
    "UPDATE bench_tasks SET format = 1000": "bench mine",
    "UPDATE recalls SET format = 1000": "recall list",
    "PRAGMA user_version = 1000": "receipts list",
}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def place(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def shop(release, place, monkeypatch):
    monkeypatch.setenv("HOME", str(place / "home"))
    monkeypatch.delenv("ATLAS_HOME")
    return archive.unpack(release, place)


@pytest.fixture
def answers(release, shop, place):
    return json.loads(archive.local((release / "answers.json").read_text(), place))


def sql(place, statement):
    with closing(apsw.Connection(str(place / archive.LEDGER))) as ledger:
        return ledger.execute(statement).fetchall()


def losses(then, now, stored, where):
    """What an answer no longer says. It may say more, and reword what was not `stored`."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from losses(value, now.get(key, ...), stored, f"{where}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) <= len(now):
        for number, value in enumerate(then):
            yield from losses(value, now[number], stored, f"{where}[{number}]")
    elif isinstance(then, str) and isinstance(now, str) and " " in then and then not in stored:
        return
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{where} was {then!r} and is {now!r}"


def test_a_loss_would_be_noticed():
    then = {"gone": None, "rows": [1, 2], "title": "My words", "hint": "Its words", "id": "a"}
    now = {"rows": [1], "title": "Other words", "hint": "Other words", "id": "b", "new": 1}

    lost = [each.split()[0] for each in losses(then, now, "My words", "")]

    assert lost == [".gone", ".rows", ".title", ".id"] and RELEASES


def test_every_query_says_what_it_said_then(release, shop, answers):
    stored = "".join((release / name).read_text() for name in ("files.json", "ledger.sql"))
    lost = [
        each
        for query, then in answers.items()
        for each in losses(then, shop.atlas(*query.split(), "--json").json, stored, query)
    ]
    assert not lost, "\n".join(lost)


def test_the_ledger_migrates_to_the_schema_of_a_new_one_with_all_its_rows(shop, place, repository):
    def counts():
        tables = sql(place, "SELECT name FROM sqlite_schema WHERE type = 'table'")
        return {name: sql(place, f"SELECT count(*) FROM {name}")[0][0] for (name,) in tables}

    def schema(repo):
        with open_ledger(repo) as ledger:
            rows = ledger.rows("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name")
        return [re.sub(r"--.*", "", text).split() for (text,) in rows]

    before = counts()

    assert schema(shop.repo) == schema(repository.repo), "A released migration was edited."
    assert not [name for name, count in counts().items() if count < before.get(name, 0)]


def test_what_was_signed_is_still_trusted(shop, place):
    (receipt,) = (shop.root / ".atlas/receipts").glob("*.json")
    shop.atlas("receipts", "verify", receipt)
    shop.git("commit", "-qam", "Keep it", "--no-verify")
    clone = shop.clone(place / "clone")
    clone.git("remote", "set-url", "origin", place / "remote")

    clone.atlas("share", "pull")

    assert clone.atlas("why", "calc.py:7", "--json").json["lines"][0]["agent"] == "claude-code"
    assert "RN-" in clone.atlas("recall", "import", "../advisory.json").out
    (clone.root / ".atlas/codemods/warning.yaml").unlink()
    clone.atlas("compile", "import", "../codemods.json", "--yes")
    assert clone.read(".atlas/codemods/warning.yaml") == shop.read(".atlas/codemods/warning.yaml")


def test_the_installed_hooks_and_the_codemod_still_work(shop):
    settings = json.loads(shop.read(".claude/settings.local.json"))["hooks"]
    agent = Agent(shop, "session-2")
    agent.send = lambda event: run(
        *shlex.split(settings[event["hook_event_name"]][0]["hooks"][0]["command"]),
        cwd=shop.root,
        stdin=json.dumps(event),
    )
    (fired := shop.root / ".git/atlas/hooks.fired").unlink()

    agent.write("new.py", "def note(log):\n    log.warn('a line of its own')\n")
    shop.commit()

    assert fired.exists()
    assert shop.atlas("why", "new.py:2", "--json").json["lines"][0]["session"] == "session-2"
    shop.atlas("do", "warning", "--yes")
    assert "log.warning(" in shop.read("new.py")


def test_work_that_was_left_open_goes_on(shop, place, answers):
    shop.add_venv()
    shop.atlas("undo", "--yes")
    assert "'A'" not in shop.read("logs.py")

    with ModelServer() as model:
        model.bind(place / "home/.atlas")
        shop.atlas("run", "--continue", "Say it again.", "--no-verify")
        assert "It is a capital." in json.dumps(model.turns[-1].body)
        model.steps.append(call("claim_goal"))
        shop.atlas("goal", "resume", "--max-steps", "5", *UNASKED)
        model.steps.append(say("The cause is known."))
        shop.atlas("flow", "resume", "--autonomy", "steps", *UNASKED, code=3)
        assert "It adds negative numbers." in json.dumps(model.turns[-1].body)

    shop.atlas("task", "merge", answers["task list"]["tasks"][0]["id"], "--yes")
    assert shop.read("TASK.txt") == "From the task.\n"


def newer(text):
    """With a later version, and a key that this Atlas does not know."""
    text = text.replace("---\n", "---\nversion: 1\n", 1) if text.startswith("---\n") else text
    text, count = re.subn(r'"format": ?\d+', '"format": 1000, "later": 1', text, count=1)
    return text if count else re.sub(r"(?m)^( *)version: \d+", r"\1version: 1000\n\1later: 1", text)


@pytest.mark.parametrize("release", RELEASES[-1:], ids=["latest"])
def test_a_newer_format_is_refused_and_left_as_it_is(shop, place):
    def refuse(command):
        said = shop.atlas(*command.split(), code=None)
        assert said.code in (2, 3) and "Upgrade Atlas" in said.err, (command, said)
        assert "later" not in said.err

    for pattern, command in NEWER_FILES.items():
        path = min(place.glob(pattern))
        text = path.read_text()
        path.write_text(newer(text))
        refuse(command)
        assert path.read_text() == newer(text)
        path.write_text(text)
    for statement, command in NEWER_IN_LEDGER.items():
        sql(place, statement)
        content = (place / archive.LEDGER).read_bytes()
        refuse(command)
        assert (place / archive.LEDGER).read_bytes() == content
