"""`--background`: hand a command to the daemon in place of running it."""

import sys

import click

from atlas_store.repo import Repo
from atlasd.cli.output import print_json, say

background_option = click.option(
    "--background", is_flag=True, help="Queue the run in the daemon and return at once."
)


def queue_this_command(repo: Repo, *, as_json: bool) -> None:
    """Queue the present command line, less `--background`, and say how to follow it."""
    from atlasd.daemon.client import submit

    run = submit(repo, [word for word in sys.argv[1:] if word != "--background"])
    if as_json:
        print_json({"job": run})
    else:
        say(f"Queued as job {run}. Watch it with `atlas jobs follow {run}`.")
