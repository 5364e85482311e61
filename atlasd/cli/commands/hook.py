"""The help of `atlas hook`. The hooks themselves start in `atlasd.__main__`, without click."""

import click

from atlasd.cli.options import examples
from atlasd.hooks import HOOKS, run_hook


@click.command(epilog=examples("atlas hook claude-code < event.json"))
@click.argument("name", type=click.Choice(list(HOOKS)))
def command(name: str) -> None:
    """Record an event from an agent or from git.

    An agent's hook reads one event as JSON on stdin, and `atlas connect` enters it in that agent's
    settings. `pre-commit` and `post-commit` are what `atlas init` has git call. A hook that fails
    blocks nothing: `atlas doctor` shows the failure.
    """
    run_hook([name])
