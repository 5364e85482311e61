"""`atlas g status`."""

from collections import Counter
from functools import partial

import click

from atlas_store.change import working_change
from atlas_store.operation import how_to_finish
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.g.showing import against_upstream, line_counts, one_line
from atlasd.cli.g.terrain_text import landmine_cell, show_caution, show_caveats
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.cli.progress import showing_progress
from atlasd.cli.tier_text import tier_cell
from atlasd.palette.diff import read_diff
from atlasd.palette.status import FileState, State, Status, read_status
from atlasd.palette.terrain import Terrain, survey

_FILES_SHOWN = 40
_STYLES = {State.CONFLICT: "bad", State.STAGED: "added", State.UNTRACKED: "faint"}


@click.command("status", epilog=examples("atlas g status"))
@json_option
def command(as_json: bool) -> None:
    """Show the changed files with their tiers and landmines."""
    repo = Repo.discover()
    config = config_for(repo, "careful", "trust")
    status = read_status(repo)
    with showing_progress() as progress:
        change_of = partial(working_change, repo, status.head) if status.files else None
        terrain = survey(repo, config, change_of, progress)
    added, removed = Counter[str](), Counter[str]()
    for diff in read_diff(repo, status.head) if status.files else ():
        added[diff.path] += diff.added
        removed[diff.path] += diff.removed
    show_caveats(terrain.caveats)
    if as_json:
        files = [
            vars(file)
            | {"added": added[file.path], "removed": removed[file.path]}
            | {"tier": terrain.tier_of(file.path), "landmines": terrain.landmines_in(file.path)}
            for file in status.files
        ]
        document = {"files": files, "careful": terrain.caution, "caveats": terrain.caveats}
        print_json(vars(status) | document)
        return
    _show_branch(status)
    _show_files(status, terrain, added, removed)
    show_caution(terrain.caution)
    if status.operation:
        say("\n", Styled(f"`git {status.operation}` is in progress.", "warn"))
        say(how_to_finish(status.operation))


def _show_branch(status: Status) -> None:
    facts = [counted(len(status.files), "change") if status.files else "clean"]
    if status.head is None:
        facts.append("no commit yet")
    elif status.branch:
        stand = against_upstream(
            status.upstream,
            gone=status.upstream_gone,
            to_push=status.to_push,
            to_pull=status.to_pull,
        )
        is_tracking = status.upstream and not status.upstream_gone
        facts.append(f"{status.upstream}: {stand}" if is_tracking else stand)
    if status.stashes:
        facts.append(counted(status.stashes, "stash", "stashes"))
    name = status.branch or f"detached at {(status.head or '')[:10]}"
    say(Styled(name, "strong"), "  ", " · ".join(facts))


def _show_files(
    status: Status, terrain: Terrain, added: Counter[str], removed: Counter[str]
) -> None:
    rows: list[list[Text]] = []
    left_out = 0
    for state in State:
        files = [file for file in status.files if file.state is state]
        for place, file in enumerate(files):
            landmines = terrain.landmines_in(file.path)
            if place >= _FILES_SHOWN and not landmines:
                left_out += 1
                continue
            label = Styled(state.replace("-", " "), _STYLES.get(state, "removed"))
            counts = line_counts(added[file.path], removed[file.path])
            tier = tier_cell(terrain.tier_of(file.path))
            rows.append([label, one_line(_name(file)), *counts, tier, landmine_cell(landmines)])
    if rows:
        say()
        table(rows)
    if left_out:
        say(f"  and {left_out:,} more with no landmine, which --json lists")


def _name(file: FileState) -> str:
    if file.renamed_from:
        return f"{file.path} (was {file.renamed_from})"
    is_plain = file.change == "modified" or file.state is State.UNTRACKED
    return file.path if is_plain else f"{file.path} ({file.change})"
