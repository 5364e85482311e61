"""Does a vendor's own CLI work with the settings that `atlas connect` writes?

The CLI runs one turn in a scratch repository with a scratch HOME, its telemetry and update checks
off, against the model of `vendor_mock`. That model reads a file with a landmine, edits it, writes
to a path at T0, appends to a file through the shell, and searches over MCP. The checks read what
the CLI sent back to the model, and what `atlas why` says. Exits 1 if one fails.
"""

import argparse
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from evals.measure import ATLAS, scratch, timed
from evals.vendor_mock import THOUGHT, Step, playing

REQUEST = "Make the limit inclusive"
OLD, NEW = "    if total > limit + 5:", "    if total >= limit + 5:"
SHELL = "echo 'appended_by_shell = 1' >> notes.py"
FILES = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    "test_cart.py": "from cart import fee\n\n\ndef test_fee():\n    assert fee(99, 1) == 0\n",
    "net.py": "def retry_backoff(attempt):\n    return 2**attempt\n",
    ".gitignore": "__pycache__\n",
    ".atlas/policies.yaml": 'trust: {caps: {"pay.py": T0}}\n',
}
PADDING = "".join(f"# Line {number} makes this a large file.\n" for number in range(600))


def build(folder: Path, *, linked: bool) -> Path:
    """A repository in which `fee` has been fixed five times."""
    repo = folder / "repo"
    (repo / ".atlas").mkdir(parents=True)
    timed("git", "init", "-q", cwd=repo)
    for name, text in FILES.items():
        (repo / name).write_text(text)
    for number in range(6):
        body = f"    if total > limit + {number}:\n        return 0\n    return 7\n"
        (repo / "cart.py").write_text(f"def fee(total, limit):\n{body}\n\n{PADDING}")
        day = (datetime.now(UTC) - timedelta(days=60 - 9 * number)).isoformat()
        message = f"Fix crash {number} in the fee" if number else "Add the shop"
        timed("git", "add", "-A", cwd=repo)
        timed(
            "env",
            f"GIT_COMMITTER_DATE={day}",
            "git",
            "commit",
            "-qm",
            message,
            "--date",
            day,
            cwd=repo,
        )
    if linked:
        timed("git", "worktree", "add", "-q", folder / "linked", cwd=repo)
    return folder / "linked" if linked else repo


def steps_for(agent: str, repo: Path) -> list[Step]:
    """The same five steps, in each agent's tools."""
    cart, search = {"file_path": str(repo / "cart.py")}, {"query": "retry_backoff"}
    edit = {**cart, "old_string": OLD, "new_string": NEW}
    pay = {"file_path": str(repo / "pay.py"), "content": "rate = 1\n"}
    patch = "*** Begin Patch\n*** {}\n*** End Patch\n".format
    return {
        "claude-code": [
            *(("Read", cart), ("Edit", edit), ("Write", pay), ("Bash", {"command": SHELL})),
            ("mcp__atlas__search", search),
        ],
        "codex": [
            ("exec_command", {"cmd": "sed -n 1,9p cart.py"}),
            ("apply_patch", patch(f"Update File: cart.py\n@@\n-{OLD}\n+{NEW}")),
            ("apply_patch", patch("Add File: pay.py\n+rate = 1")),
            *(("exec_command", {"cmd": SHELL}), ("mcp__atlas/search", search)),
        ],
        "gemini": [
            *(("read_file", cart), ("replace", {**edit, "instruction": REQUEST})),
            *(("write_file", pay), ("run_shell_command", {"command": SHELL})),
            ("mcp_atlas_search", search),
        ],
    }[agent]


def prepare(agent: str, home: Path, repo: Path, url: str) -> tuple[list[str], dict[str, str]]:
    """The CLI's arguments and variables, and the user's settings that point it at the mock."""
    if agent == "claude-code":
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER")
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "mock", **dict.fromkeys(quiet, "1")}
        allowed = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__atlas")
        return ["-p", REQUEST, *allowed], env
    (home / f".{agent}").mkdir(exist_ok=True)
    if agent == "codex":
        (home / ".codex/config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\nfeatures.plugins = false\n"
            f'model_providers.mock = {{name = "mock", base_url = "{url}/v1"}}\n'
            f'projects."{repo}".trust_level = "trusted"\n'
            f'projects."{repo.parent}/linked".trust_level = "trusted"\n'
        )
        # The flag stands in for the review of the hooks that a user does under /hooks.
        return ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust", REQUEST], {}
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "mock"}
    args = ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", REQUEST]
    return args, {**env, "GEMINI_CLI_TRUST_WORKSPACE": "true"}


def why(repo: Path, target: str) -> str:
    """The JSON of `atlas why`."""
    return timed(ATLAS, "why", target, "--json", cwd=repo, check=False).out


def check(agent: str, repo: Path, requests: list[str]) -> dict[str, bool]:
    """What held."""
    heard, edited = requests[-1], why(repo, "cart.py:2")
    held = {
        "landmine told on reading": "know these landmines" in heard,
        "landmine told at the edit": "this edit changes a landmine" in heard,
        "T0 denied": "may only propose" in heard and not (repo / "pay.py").exists(),
        "MCP search answered": "net.py:1" in heard,
        "survivors handed over once": heard.count("Polygraph put small bugs") >= 1
        and len({text for text in requests if "Polygraph put small bugs" in text}) == 1,
        "edit recorded": f'"agent": "{agent}"' in edited and '"model": null' not in edited,
        "request and reasoning kept": REQUEST in edited and THOUGHT in edited,
        "tokens kept": '"output_tokens": null' not in edited and "output_tokens" in edited,
        "shell edit recorded": f'"agent": "{agent}"' in why(repo, "notes.py:1"),
    }
    if agent == "claude-code":
        for file in (repo.parent / "repo/.git/atlas").glob("ledger.db*"):
            file.unlink()
        timed(ATLAS, "connect", agent, "--transcripts", cwd=repo)
        held["transcript imported"] = all(e in why(repo, "cart.py:2") for e in (REQUEST, THOUGHT))
    return held


def main() -> None:
    """Drive one CLI."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", choices=["claude-code", "codex", "gemini"])
    parser.add_argument("program", type=Path, help="the vendor's CLI")
    parser.add_argument("--linked", action="store_true", help="work in a linked worktree")
    args = parser.parse_args()
    with scratch() as folder:
        (home := folder / "home").mkdir()
        kept = {name: os.environ[name] for name in ("PATH", "ATLAS_HOME", "GIT_CONFIG_GLOBAL")}
        os.environ.clear()
        os.environ.update(kept, HOME=str(home), VIRTUAL_ENV=sys.prefix)
        repo = build(folder, linked=args.linked)
        with playing(steps_for(args.agent, repo)) as play:
            words, env = prepare(args.agent, home, folder / "repo", play.url)
            timed(ATLAS, "connect", args.agent, "--polygraph", "--yes", cwd=repo)
            argv, env = [args.program.absolute(), *words], {**os.environ, **env}
            subprocess.run(argv, cwd=repo, env=env, stdin=subprocess.DEVNULL, check=True)
        held = check(args.agent, repo, play.requests)
    for name, holds in held.items():
        print(f"{name}: {'holds' if holds else 'FAILS'}")
    sys.exit(0 if all(held.values()) else 1)


if __name__ == "__main__":
    main()
