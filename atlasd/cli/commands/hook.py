"""The help of `atlas hook`. The hooks themselves start in `atlasd.__main__`, without click."""

import click

from atlasd.cli.options import examples
from atlasd.hooks import HOOKS, run_hook


@click.command(epilog=examples("atlas hook claude-code < event.json"))
@click.argument("name", type=click.Choice(list(HOOKS)))
def command(name: str) -> None:
    """Record an event from an agent or from git.

    `claude-code` reads one PreToolUse or PostToolUse event on stdin, and records which lines the
    agent wrote. `pre-commit` and `post-commit` are what `atlas init` has git call. A hook that
    fails blocks nothing: `atlas doctor` shows the failure.

    To record Claude Code, put this in .claude/settings.local.json:

    \b
    {"hooks": {
      "PreToolUse": [{"matcher": "Write|Edit|MultiEdit|Bash",
        "hooks": [{"type": "command", "command": "atlas hook claude-code"}]}],
      "PostToolUse": [{"matcher": "Write|Edit|MultiEdit|Bash",
        "hooks": [{"type": "command", "command": "atlas hook claude-code"}]}],
      "PostToolUseFailure": [{"matcher": "Bash",
        "hooks": [{"type": "command", "command": "atlas hook claude-code"}]}]
    }}
    """
    run_hook([name])
