"""`atlas forget`."""

from dataclasses import asdict

import click

from atlas_miners.provenance.forgetting import Forgotten, Session, forget, named, sessions_in
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import confirm, examples, json_option, yes_option
from atlasd.cli.output import print_json, say
from atlasd.daemon.runs import discard_session_output


@click.command(epilog=examples("atlas forget 5e551000", "atlas forget --all --yes"))
@click.argument("ids", metavar="[SESSION]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Forget the text of every session.")
@yes_option
@json_option
def command(ids: tuple[str, ...], every: bool, yes: bool, as_json: bool) -> None:
    """Remove the text of sessions for good, and keep who wrote which line.

    Requests, reasoning, saved transcripts, proposed patches and the text of exemplars leave the
    ledger, its backups and Atlas's other files. A SESSION is an id that `atlas why` shows, or its
    start. Its children go with it.
    """
    if every == bool(ids):
        raise UsageError("It is not clear what to forget.", "Give either SESSION or --all.")
    repo = Repo.discover()
    known = sessions_in(repo)
    sessions = known if every else [*dict.fromkeys(s for each in ids for s in named(known, each))]
    sessions += _children(repo, sessions)
    what = counted(len(sessions), "session")
    if every and sessions and not confirm(f"Forget the text of {what} for good?", yes=yes):
        say("Nothing was forgotten.", err=True)
        return
    for session in (each for each in sessions if each.agent == "atlas"):
        discard_session_output(repo, session.id)
    done = forget(repo, sessions) if sessions else Forgotten(0, 0, 0)
    if as_json:
        listed = [{"agent": each.agent, "session": each.id} for each in sessions]
        print_json({"sessions": listed, **asdict(done)})
        return
    removed = f"{counted(done.excerpts, 'excerpt')} and {counted(done.files, 'file')}"
    say(f"Forgot the text of {what}: {removed}. Attribution and cost are kept.")
    if done.backups:
        say(f"It has also left {counted(done.backups, 'backup')} of the ledger.")
    say("Not removed: the files that `atlas undo` keeps, other agents' transcripts, and exports.")


def _children(repo: Repo, sessions: list[Session]) -> list[Session]:
    from atlasd.agent.sessions.store import descendants

    ids = [each.id for each in sessions if each.agent == "atlas"]
    return [Session("atlas", child, 0) for child in descendants(repo, ids)]
