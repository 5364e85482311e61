"""`atlas daemon`."""

import sys
import time

import click

from atlas_store.config import load_config
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlasd.cli.options import examples, json_option, limit_option
from atlasd.cli.output import Styled, dated, print_json, say, table
from atlasd.cli.tail import Tail
from atlasd.daemon import client
from atlasd.daemon.address import log_path
from atlasd.daemon.service import MANAGERS, unit_for
from atlasd.text import duration

_FOLLOW_SECONDS = 0.2


@click.group(epilog=examples("atlas daemon start", "atlas daemon status --json"))
def command() -> None:
    """Keep the index fresh and run the nightly jobs.

    One daemon serves a repository and its linked worktrees. Every command also works without it.
    """


@command.command(epilog=examples("atlas daemon start"))
@click.option("--foreground", is_flag=True, help="Stay in this terminal, and log to it.")
def start(foreground: bool) -> None:
    """Start the daemon, unless it is running."""
    repo = Repo.discover()
    if foreground:
        from atlasd.daemon.server import serve

        if not serve(repo):
            say("This repository has a daemon already.", err=True)
        return
    load_config(repo)  # A mistake in it is better told here than in the daemon's log.
    say(f"The daemon is running as pid {client.start(repo).pid}.")


@command.command(epilog=examples("atlas daemon stop"))
def stop() -> None:
    """Stop the daemon, and whatever it is running."""
    say("The daemon has stopped." if client.stop(Repo.discover()) else "No daemon is running.")


@command.command(epilog=examples("atlas daemon restart"))
def restart() -> None:
    """Stop the daemon and start a new one, which reads the config again."""
    repo = Repo.discover()
    load_config(repo)
    client.stop(repo)
    say(f"The daemon is running as pid {client.start(repo).pid}.")


@command.command(epilog=examples("atlas daemon status"))
@json_option
def status(as_json: bool) -> None:
    """Say whether the daemon is running, and what it watches."""
    found = client.status(Repo.discover())
    if as_json:
        print_json(dated(found._asdict()))
    elif not found.running:
        say(Styled("STOPPED", "strong"), "  Start it with `atlas daemon start`.")
    elif not found.responding:
        say(
            Styled("STUCK", "bad"),
            f"  pid {found.pid} does not answer. Run `atlas daemon restart`.",
        )
    else:
        age = duration(time.time() - (found.started_at or 0))
        say(Styled("RUNNING", "good"), f"  pid {found.pid}, atlas {found.version}, up {age}")
        verbs = {"events": "watches", "poll": "polls"}
        table([(verbs.get(mode, mode), root) for root, mode in (found.watching or {}).items()])


@command.command(epilog=examples("atlas daemon logs --follow"))
@limit_option("lines", 40)
@click.option("--follow", "-f", is_flag=True, help="Go on printing until Ctrl-C.")
def logs(limit: int, follow: bool) -> None:
    """Print the end of the daemon's log."""
    tail = Tail(log_path(Repo.discover()))
    earlier = tail.new_lines()
    if not earlier and not follow:
        say("The log is empty. Start the daemon with `atlas daemon start`.", err=True)
    for line in earlier[-limit:]:
        say(line)
    while follow:
        time.sleep(_FOLLOW_SECONDS)
        for line in tail.new_lines():
            say(line)


@command.command(epilog=examples("atlas daemon unit", "atlas daemon unit --install"))
@click.option(
    "--for",
    "manager",
    type=click.Choice(MANAGERS),
    default="launchd" if sys.platform == "darwin" else "systemd",
    help="The service manager.  [default: this system's]",
)
@click.option("--install", is_flag=True, help="Write the file where the manager looks for it.")
def unit(manager: str, install: bool) -> None:
    """Print a systemd or launchd unit that starts the daemon at login."""
    made = unit_for(Repo.discover(), manager)
    if not install:
        say(made.text.rstrip())
        return
    write_atomically(made.path, made.text.encode(errors="surrogateescape"))
    say(f"Wrote {made.path}.")
    table([("Switch it on:", made.enable), ("Switch it off:", made.disable)])
