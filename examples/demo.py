"""`make demo`: Atlas's main job, with the real commands, on a small repository made for it.

No model runs. This script makes the agent's edits, and sends the hook the events that Claude Code
would send for them. Whatever follows a `$` line is that command's own output.
"""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ATLAS = Path(sys.executable).with_name("atlas")
MODULE, TESTS = "src/shop/shipping.py", "tests/test_shipping.py"
START = {
    ".gitignore": ".venv/\n__pycache__/\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "src/shop/__init__.py": "",
    MODULE: "def parcel_weight(items: list[int]) -> int:\n    return sum(items) + 1\n",
    "tests/test_weight.py": (
        "from shop.shipping import parcel_weight\n\n\n"
        "def test_weight():\n    assert parcel_weight([2, 3]) == 6\n"
    ),
}
FUNCTION = """

def shipping_cost(weight: int) -> int:
    if weight > 10:
        return weight * 3
    return weight + 5
"""
TEST = "from shop.shipping import shipping_cost\n\n\ndef test_cost():\n    assert {}\n"
WEAK = "shipping_cost(11) is not None"
STRONG = "[shipping_cost(w) for w in (2, 10, 11, 20)] == [7, 15, 33, 60]"


def step(title: str) -> None:
    """Announce the next part."""
    print(f"\n\n== {title}", flush=True)


def show(*command: str, expect: int = 0) -> None:
    """Print a command and run it. The demo stops if its exit code is not the expected one."""
    print(f"\n$ {shlex.join(command)}", flush=True)
    program = str(ATLAS) if command[0] == "atlas" else command[0]
    code = subprocess.run([program, *command[1:]], stdin=subprocess.DEVNULL).returncode
    if code != expect:
        sys.exit(f"\nThe demo stopped: that command exited {code}, not {expect}.")


def make_project() -> None:
    """A committed project in the current folder, with an environment that borrows our pytest."""
    for name, text in START.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    venv.create(".venv", symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": ".venv"}))
    (packages / "demo.pth").write_text(f"{Path.cwd() / 'src'}\n{sysconfig.get_path('purelib')}\n")
    for words in ("init -q -b main", "add -A", "commit -qm Start"):
        subprocess.run(["git", *words.split()], check=True)


def agent_writes(name: str, content: str) -> None:
    """Write a file between the two hook events of Claude Code's Write tool."""
    path = Path(name).absolute()
    event = {
        "session_id": "demo",
        "cwd": str(Path.cwd()),
        "tool_name": "Write",
        "tool_use_id": os.urandom(4).hex(),
        "tool_input": {"file_path": str(path), "content": content},
    }

    def send(moment: str) -> None:
        message = json.dumps({**event, "hook_event_name": moment})
        subprocess.run([ATLAS, "hook", "claude-code"], input=message, text=True, check=True)

    send("PreToolUse")
    path.write_text(content)
    send("PostToolUse")
    print(f"   (wrote {name}, and told `atlas hook claude-code`)", flush=True)


def main_job() -> None:
    """From set-up to what the path has earned."""
    step("Set Atlas up")
    show("atlas", "init", "--yes")

    step("An agent adds a function, with a weak test")
    agent_writes(MODULE, START[MODULE] + FUNCTION)
    agent_writes(TESTS, TEST.format(WEAK))
    show("atlas", "search", "shipping cost", "--limit", "1")

    step("The test passes. Would it notice a bug?")
    show("atlas", "polygraph", expect=1)

    step("The agent makes the test strong, and Atlas signs a receipt")
    agent_writes(TESTS, TEST.format(STRONG))
    show("atlas", "receipts")
    (receipt,) = Path(".atlas/receipts").glob("*.json")
    show("atlas", "receipts", "verify", str(receipt))

    step("After the commit: who wrote each line, and what has the path earned?")
    show("git", "add", "-A")
    show("git", "commit", "-qm", "Add shipping cost")
    show("atlas", "why", MODULE)
    show("atlas", "trust", "--evaluate")


@contextmanager
def scratch_project() -> Iterator[None]:
    """Work on the project in a temporary folder, apart from the user's own settings and keys."""
    with tempfile.TemporaryDirectory(prefix="atlas-demo-") as name:
        folder = Path(name).resolve()
        for variable in [v for v in os.environ if v.startswith(("GIT_", "ATLAS_", "VIRTUAL_ENV"))]:
            del os.environ[variable]
        (folder / "gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.org\n")
        os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        os.environ["ATLAS_HOME"] = str(folder / "atlas-home")
        (folder / "shop").mkdir()
        os.chdir(folder / "shop")
        make_project()
        yield


if __name__ == "__main__":
    with scratch_project():
        main_job()
