"""`atlas connect`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, confirm, examples, json_option, yes_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress
from atlasd.connect.agents import AGENTS, Agent
from atlasd.connect.connections import connection_of, connections, describe
from atlasd.connect.planning import is_private, plan_connection, plan_removal
from atlasd.connect.settings_file import FileChange
from atlasd.hooks.agents.dialects import CLAUDE_CODE

_STYLES = {"+": "added", "-": "removed", "@": "faint"}


@click.command(
    epilog=examples(
        "atlas connect claude-code",
        "atlas connect codex --polygraph --yes",
        "atlas connect cursor --undo",
    )
)
@click.argument("name", required=False, type=click.Choice(list(AGENTS), case_sensitive=False))
@click.option("--undo", is_flag=True, help="Take Atlas out of the agent's settings.")
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
@click.option(
    "--polygraph/--no-polygraph",
    default=None,
    help="At the end of a turn, hand the agent Polygraph's survivors.  [default: as before, or no]",
)
@click.option(
    "--transcripts/--no-transcripts",
    "with_import",
    default=None,
    help="Import Claude Code's past transcripts of this repository.  [default: ask]",
)
@yes_option
@json_option
def command(
    name: str | None,
    undo: bool,
    dry_run: bool,
    polygraph: bool | None,
    with_import: bool | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Add Atlas's hooks and MCP server to a coding agent's uncommitted settings.

    The agent then hears of landmines, is denied paths at T0, and has its edits recorded for
    `atlas why`. The change is shown first, and all other settings are kept. With no agent, this
    lists which are connected.
    """
    if name is None and (undo or dry_run or polygraph is not None or with_import is not None):
        raise UsageError("That option needs an agent.", f"Name one of {', '.join(AGENTS)}.")
    if with_import and (undo or name != CLAUDE_CODE.name):
        raise UsageError("--import is for connecting claude-code.", "Leave it out.")
    repo = Repo.discover()
    if name is None:
        _list(repo, as_json)
        return
    agent, talk = AGENTS[name], _Talk(repo, yes, dry_run, as_json)
    if undo:
        changes, imported = _disconnect(repo, agent, talk), None
    else:
        changes = _connect(repo, agent, talk, polygraph)
        goes_on = changes is not None and name == CLAUDE_CODE.name and with_import is not False
        imported = _import(repo, talk, bool(with_import)) if goes_on else None
        if changes and not dry_run:
            talk.say(f"\n{agent.next_step} `atlas connect {name} --undo` takes Atlas out again.")
    if as_json:
        files = [{"path": each.path, "diff": "\n".join(each.diff())} for each in changes or ()]
        connection = connection_of(repo, agent)
        print_json({"connection": connection, "files": files, "imported": imported})


class _Talk:
    """Shows, asks and applies. With `--json`, what is said goes to stderr."""

    def __init__(self, repo: Repo, yes: bool, dry_run: bool, as_json: bool) -> None:
        self.repo, self.yes, self.dry_run, self._as_json = repo, yes, dry_run, as_json

    def say(self, *parts: str | Styled) -> None:
        say(*parts, err=self._as_json)

    def carry_out(self, plan: Callable[[], Sequence[FileChange]]) -> list[FileChange] | None:
        """The changes, which are made unless this is a dry run. None if the user declines."""
        changes = list(plan())
        for change in changes:
            note = "  (new)" if not change.before else "" if change.after else "  (removed)"
            self.say(Styled(_shown_path(self.repo, change.path), "strong"), note)
            for line in change.diff():
                self.say(Styled(line, _STYLES[line[0]]))
            self.say()
        if changes and self.dry_run:
            self.say("Nothing was changed. Leave out --dry-run to make this change.")
        elif changes:
            if not confirm("Make this change?", yes=self.yes, default=True):
                self.say("Nothing was changed.")
                return None
            # Planned anew, as a running agent may have saved its settings in the meantime.
            for change in plan():
                change.apply()
        return changes


def _shown_path(repo: Repo, path: Path) -> str:
    """From the root if it is in the worktree."""
    return os.path.relpath(path, repo.root) if path.is_relative_to(repo.root) else str(path)


def _list(repo: Repo, as_json: bool) -> None:
    found = connections(repo)
    if as_json:
        print_json({"agents": found})
        return
    table([(Styled(each.agent, "strong"), describe(each)) for each in found], indent="")
    say("\n`atlas connect AGENT` shows what it would add to that agent's settings, and asks.")


def _connect(
    repo: Repo, agent: Agent, talk: _Talk, polygraph: bool | None
) -> list[FileChange] | None:
    from atlas_miners.scars.survey import survey

    config = config_for(repo, "index", "trust")
    tests = connection_of(repo, agent).polygraph if polygraph is None else polygraph
    if not is_private(repo, agent):
        talk.say(f"{agent.folder}/ here is committed or linked, so your own settings are used.\n")
    changes = talk.carry_out(lambda: plan_connection(repo, agent, polygraph=tests))
    if changes is None or (changes and talk.dry_run):
        return changes
    verdict = Styled("CONNECTED" if changes else "ALREADY CONNECTED", "good")
    survivors = ", and gets Polygraph's survivors after a turn" if tests else ""
    talk.say(verdict, f"  {agent.title} has Atlas's hooks and MCP server{survivors}")
    if problem := connection_of(repo, agent).problem:
        warn(f"{problem}.")
    if not talk.dry_run:
        with showing_progress() as progress:  # A hook has no time to mine.
            found = survey(repo, config, None, progress).landmines
        known = counted(sum(each.level > 0 for each in found), "landmine")
        talk.say(f"Its hook knows of {known}. `atlas scars` or the daemon keeps that up to date.")
    return changes


def _disconnect(repo: Repo, agent: Agent, talk: _Talk) -> list[FileChange] | None:
    changes = talk.carry_out(lambda: plan_removal(repo, agent))
    if changes == []:
        talk.say(f"{agent.title} is not connected here.")
    elif changes and not talk.dry_run:
        talk.say(Styled("DISCONNECTED", "strong"), f"  {agent.title}; what was recorded is kept")
    return changes


def _import(repo: Repo, talk: _Talk, is_asked_for: bool) -> object:
    from atlasd.connect.past_sessions import import_transcripts, past_transcripts

    files = past_transcripts(repo)
    has = f"Claude Code has {counted(len(files), 'transcript')} of this repository."
    if not files or talk.dry_run:
        if files or is_asked_for:
            talk.say(has)
        return None
    question = f"{has} Import their edits, requests and tokens? Secrets are redacted."
    flags = "--transcripts or --no-transcripts"
    if not confirm(question, yes=talk.yes or is_asked_for, default=True, flags=flags):
        return None
    with showing_progress() as progress:
        done = import_transcripts(repo, files, progress)
    talk.say(
        f"Imported {counted(done.edits, 'new edit')} from {counted(done.sessions, 'session')}, "
        f"with {counted(done.turns, 'request')} and {counted(done.tokens, 'token')}. "
        "Try `atlas why --summary`."
    )
    if done.edits_left_out:
        left_out = counted(done.edits_left_out, "edit")
        talk.say(f"Left out {left_out} that you altered, or of which too little is told.")
    if done.unreadable:
        warn(f"{counted(done.unreadable, 'transcript')} could not be read.")
    return done
