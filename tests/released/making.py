"""Pin this release: `python -m tests.released.making` uses Atlas, and keeps what it has stored.

A release's folder is made once. Only before the first release is `--anew` right: it also starts
`names.txt` again.
"""

import argparse
import base64
import json
import os
import re
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from atlasd import __version__
from tests.builder import Repository
from tests.outside_agent import Agent
from tests.released import archive
from tests.scripted_model import MODEL, ModelServer, call, say
from tools import promises

EVER = ("--since", "2000-01-01")
QUERIES = (
    *(("session", "list", "--all"), ("stats", *EVER), ("trace", "show", "--all")),
    *(("goal", "list"), ("flow", "status"), ("task", "list"), ("lens", "status")),
    *(("receipts", "list"), ("keys", "list"), ("why", "calc.py"), ("why", "test_double.py")),
    *(("bench", "leaderboard"), ("recall", "list")),
    *(("agents", "show", "pricing"), ("skills", "show", "rounding"), ("standards", "list")),
    *(("config", "show", "agent.max_steps"), ("logbook", "status")),
)
UNASKED = ("--permission-mode", "accept-edits")
ADD = "def add(a, b):\n    total = a {} b\n    return total\n"
DOUBLE = "\n\ndef double(amount):\n    twice = amount * 2\n    return twice\n"
TEST = "import calc\n\n\ndef test_add():\n    assert calc.add(2, {}) == {}\n"
LOGGING = "".join(f"def {name}(log):\n    log.warn('{name}')\n\n\n" for name in ("a", "b", "c"))


def set_up(shop, home):
    """Hooks, other agents' entries, every file that a user writes, and a key."""
    start = {"calc.py": ADD.format("-"), "test_calc.py": TEST.format(0, 2), "logs.py": LOGGING}
    shop.commit({**start, "pyproject.toml": "[tool.pytest.ini_options]\n"}, "Start")
    fixed = {"calc.py": ADD.format("+"), "test_calc.py": TEST.format(3, 5)}
    shop.commit(fixed, "Fix the sign in add\n\nadd(2, 3) gave -1, and it should give the sum, 5.")
    shop.add_venv()
    (key := home / "keys/signing.pem").parent.mkdir(parents=True, mode=0o700)
    key.touch(mode=0o600)
    key.write_text(archive.WORTHLESS_KEY)
    shop.atlas("init", "--yes")
    for agent in ("claude-code", "codex", "cursor", "gemini"):
        shop.atlas("connect", agent, "--yes")
    shop.write({".atlas/policies.yaml": "version: 1\n", ".atlas/perf.yaml": "version: 1\n"})
    shop.write({".atlas/config.yaml": "version: 1\nagent: {max_steps: 777}\n"})
    shop.write({".atlas/flows/fix.yaml": (promises.ROOT / "configs/flows/fix.yaml").read_text()})
    shop.atlas("approve", "--yes")
    shop.atlas("agents", "new", "pricing")
    shop.atlas("skills", "new", "rounding")
    shop.atlas("standards", "add", "Money is counted in cents.")
    shop.write({"../ann.pem": shop.atlas("keys", "export").out})
    shop.atlas("keys", "trust", "../ann.pem", "--team")
    shop.commit(message="Set Atlas up")


def work(shop, model):
    """Finished work, and what is learned from it."""
    Agent(shop).write("calc.py", ADD.format("+") + DOUBLE)
    shop.commit(message="Add double")
    test = "import calc\n\n\ndef test_double():\n    assert calc.double(3) == 6\n"
    model.steps.append(call("write", path="test_double.py", content=test))
    shop.atlas("run", "Test double.", *UNASKED)
    shop.commit(message="Test double")
    shop.write({"logs.py": LOGGING.replace("warn", "warning")})
    shop.atlas("compile", "--from-worktree", "--name", "warning", "--yes")
    shop.atlas("compile", "export", "--out", "../codemods.json")
    shop.commit(message="Use warning")
    shop.atlas("scars", "dismiss", "calc.py:2", "--reason", "It has a test now.")
    shop.atlas("bench", "mine")
    shop.atlas("bench", "run", "--tries", "1", "--max-cost", "5", "--yes")
    shop.atlas("canary", "run")
    shop.atlas("recall", "--model", MODEL, "--yes", code=None)
    advice = ("--model", MODEL, "--reason", "Drops checks", "--out", "../advisory.json")
    shop.atlas("recall", "advise", *advice)
    shop.git("init", "-q", "--bare", "../remote")
    shop.git("remote", "add", "origin", "../remote")
    shop.atlas("share", "push", "--yes")
    shop.atlas("logbook", "init", "--vault", "../notes", "--yes")
    shop.atlas("logbook", "now")
    shop.atlas("coach", "dismiss", "repeated-edit")
    shop.atlas("jobs", "run", "sync")


def leave_open(shop, model):
    """A task to merge, a goal and a flow to resume, and an edit to undo."""
    model.steps.append(call("write", path="TASK.txt", content="From the task.\n"))
    task = shop.atlas("task", "start", "Write TASK.txt.", *UNASKED, "--json").json["id"]
    shop.atlas("task", "wait", task)
    model.steps.append(call("read", path="calc.py"))
    shop.atlas("goal", "Read all of it.", "--max-steps", "1", *UNASKED, code=3)
    model.steps.append(say("R1. It adds negative numbers."))
    shop.atlas("flow", "fix", "add() must take negative numbers", *UNASKED, code=3)
    model.steps += [call("edit", path="logs.py", old="'a'", new="'A'"), say("It is a capital.")]
    shop.atlas("run", "Make it a capital.", "--no-verify", *UNASKED)
    shop.atlas("session", "rate", "good")


def make(place, folder):
    """Use Atlas at `place`, as a user with nothing else set up, and write the release's folder."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, HOME=str(place / "home"), GIT_CONFIG_NOSYSTEM="1")
    (place / "home").mkdir()
    (place / "home/.gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n")
    shop = Repository.create(place / "shop")
    set_up(shop, place / "home/.atlas")
    with ModelServer() as model:
        model.bind(place / "home/.atlas", price={"input": 1, "output": 2})
        work(shop, model)
        leave_open(shop, model)
    archive.pack(place, folder)
    answers = {" ".join(words): shop.atlas(*words, "--json").json for words in QUERIES}
    del answers["logbook status"]["waiting"]  # It goes by hashes of lines that hold `place`.
    text = json.dumps(answers, indent=0)
    (folder / "answers.json").write_text(archive.portable(text, place) + "\n")


def decodings(text):
    """The text, and all that stands in it as hex or base64, as in a dump or an envelope."""
    yield text
    for digits, letters in re.findall(r"X'([0-9A-F]+)'|([A-Za-z0-9+/]{60,}=*)", text):
        with suppress(ValueError):
            inner = bytes.fromhex(digits) if digits else base64.b64decode(letters)
            yield from decodings(inner.decode("latin-1"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--anew", action="store_true")
    anew, folder = parser.parse_args().anew, Path(__file__).with_name(__version__)
    if folder.exists() and not anew:
        sys.exit(f"{folder} pins a release. Raise atlasd.__version__ for the next one.")
    private = (str(Path.home() / "_")[:-1], str(promises.ROOT), sys.prefix, "PRIVATE KEY")
    with tempfile.TemporaryDirectory() as place, tempfile.TemporaryDirectory() as draft:
        make(Path(place).resolve(), Path(draft))
        for file in Path(draft).iterdir():
            for text in decodings(file.read_text()):
                if found := [each for each in (*private, Path(place).name) if each in text]:
                    sys.exit(f"{file.name} would hold {found}: {text[:2000]}")
        shutil.copytree(draft, folder, dirs_exist_ok=True)
    folder.chmod(0o755)
    promises.write(promises.present() | (set() if anew else promises.promised()))


if __name__ == "__main__":
    main()
