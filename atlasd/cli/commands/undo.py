"""`atlas undo`."""

import time

import click

from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.edits.turns import latest_turns
from atlasd.edits.undo import Undone, redo, undo_latest, undo_session, undo_turn
from atlasd.text import duration

_TURNS_LISTED = 30
_TITLE_CHARACTERS = 50
_FILES_SHOWN = 30
_DIFF_STYLES = {"+": "added", "-": "removed"}


@click.command(
    "undo", epilog=examples("atlas undo", "atlas undo --list", "atlas undo t3f9c01ab --dry-run")
)
@click.argument("turn", required=False)
@click.option("--list", "listing", is_flag=True, help="List the latest turns, and change nothing.")
@click.option("--step", is_flag=True, help="Only the last edit or command.")
@click.option("--session", metavar="ID", help="All that a session and its children changed.")
@click.option("--redo", "redoing", is_flag=True, help="Take back the last undo.")
@click.option("--force", is_flag=True, help="Also overwrite your later edits to the same lines.")
@click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")
@json_option
def command(
    turn: str | None,
    listing: bool,
    step: bool,
    session: str | None,
    redoing: bool,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Take back what the agent or a codemod changed in its last turn, or in TURN.

    Your own edits stay, also in the same file, and git's index is not touched. Exits 1 if a file
    had to be left as it is. `atlas g undo` takes back a commit.
    """
    if sum(map(bool, (turn, listing, step, session, redoing))) > 1:
        raise UsageError(
            "That names two things to do.",
            "Give one of TURN, --list, --step, --session and --redo.",
        )
    repo = Repo.discover()
    if listing:
        _list(repo, as_json)
        return
    if turn:
        undone = undo_turn(repo, turn, force=force, dry_run=dry_run)
    elif session:
        from atlasd.agent.sessions.store import descendants

        children = descendants(repo, [session])
        undone = undo_session(repo, session, children=children, force=force, dry_run=dry_run)
    elif redoing:
        undone = redo(repo, force=force, dry_run=dry_run)
    else:
        undone = undo_latest(repo, one_step=step, force=force, dry_run=dry_run)
    if (named := turn or session) and not undone.turns:
        cause = f"{named} has left nothing to undo in this worktree."
        raise UsageError(cause, "`atlas undo --list` shows what there is.")
    if as_json:
        print_json(undone)
    else:
        show_undone(undone, is_redo=redoing, dry_run=dry_run)
    if undone.kept:
        raise click.exceptions.Exit(Exit.FAILED)


def show_undone(undone: Undone, *, is_redo: bool = False, dry_run: bool = False) -> None:
    """Print the verdict, the files and the next step."""
    verb = "redo" if is_redo else "undo"
    if not undone.turns:
        say(f"There is nothing to {verb} in this worktree.")
        return
    verdict = f"WOULD {verb}" if dry_run else f"{'PARTLY ' if undone.kept else ''}{verb}ne"
    kept = f", {len(undone.kept):,} kept" if undone.kept else ""
    counts = f"  {counted(len(undone.restored), 'file')} restored{kept}"
    say(Styled(verdict.upper(), "warn" if undone.kept else "good"), counts)
    rows = [("kept", each.path, each.reason) for each in undone.kept]
    rows += [("removed" if p in undone.removed else "restored", p, "") for p in undone.restored]
    table(rows[:_FILES_SHOWN])
    if rows[_FILES_SHOWN:]:
        say(f"  and {len(rows) - _FILES_SHOWN:,} more")
    for line in undone.diff.split("\n")[:-1]:
        style = _DIFF_STYLES.get(line[:1])
        say(Styled(line.rstrip("\r"), style) if style else line.rstrip("\r"))
    if any(each.can_force for each in undone.kept):
        which = "--redo" if is_redo else undone.turns[0]
        say(f"To restore the kept files too, over your edits: `atlas undo {which} --force`")
    if undone.restored and not (dry_run or is_redo):
        say("To have it back: `atlas undo --redo`")


def _list(repo: Repo, as_json: bool) -> None:
    turns = latest_turns(repo, _TURNS_LISTED)
    if as_json:
        print_json({"turns": turns})
    elif not turns:
        say("Atlas has changed no file in this worktree.")
    else:
        table(
            [
                (
                    Styled(turn.id, "strong"),
                    f"{duration(time.time() - turn.changed_at)} ago",
                    turn.state.replace("-", " "),
                    turn.title[:_TITLE_CHARACTERS],
                    a_few(turn.paths),
                )
                for turn in turns
            ]
        )
