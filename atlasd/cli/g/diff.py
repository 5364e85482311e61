"""`atlas g diff`."""

import os
from functools import partial

import click

from atlas_store import git
from atlas_store.change import staged_change, working_change
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.g.showing import line_counts, one_line, paged
from atlasd.cli.g.terrain_text import show_caution, show_caveats, show_landmines
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.cli.tier_text import tier_cell
from atlasd.palette.diff import FileDiff, read_diff
from atlasd.palette.terrain import Terrain, survey

_STYLES = {"+": "added", "-": "removed", "@": "faint"}
_LINES_AROUND_A_FILE = 6


@click.command("diff", epilog=examples("atlas g diff --staged", "atlas g diff --base main src"))
@click.argument("words", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--staged", "--cached", is_flag=True, help="Only what is staged.")
@click.option("--base", metavar="REV", help="Start where this branch left REV, and not at HEAD.")
@click.option("--stat", is_flag=True, help="Leave the lines out.")
@json_option
def command(
    words: tuple[str, ...], staged: bool, base: str | None, stat: bool, as_json: bool
) -> None:
    """Show the uncommitted patch with its tiers and landmines.

    Likely secrets are hidden, so it is for reading. `git diff` gives a patch to apply.
    """
    if staged and base:
        raise click.UsageError("--staged is against HEAD: pass it or --base, not both.")
    repo = Repo.discover()
    config = config_for(repo, "careful", "trust")
    start = repo.merge_base(base, "HEAD") if base else repo.head()
    paths = [repo.relative(word) for word in words]
    files = read_diff(repo, start, paths, staged=staged)
    if not files:
        _check_paths(repo, paths)
    change_of = partial(staged_change, repo) if staged else partial(working_change, repo, start)
    with showing_progress() as progress:
        terrain = survey(repo, config, change_of if files else None, progress)
    show_caveats(terrain.caveats)
    if as_json:
        listed = [_as_json(file, terrain, stat=stat) for file in files]
        print_json(
            {"base": start, "files": listed, "careful": terrain.caution, "caveats": terrain.caveats}
        )
        return
    lines = sum(_LINES_AROUND_A_FILE + (0 if stat else file.hunks.count(b"\n")) for file in files)
    with paged(lines):
        _show_total(repo, files, paths, staged=staged)
        for file in files:
            _show_file(file, terrain, stat=stat)
        show_caution(terrain.caution, base)


def _check_paths(repo: Repo, paths: list[str]) -> None:
    for path in paths:
        if not os.path.lexists(repo.root / path):
            raise UsageError(f"There is no {path}.", "Name a file. A revision goes after --base.")


def _show_total(repo: Repo, files: list[FileDiff], paths: list[str], *, staged: bool) -> None:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    total = f"{counted(len(files), 'file')}, +{added:,} -{removed:,}"
    nothing = "Nothing is staged" if staged else "No tracked file has changed"
    options = ("-z", "--others", "--exclude-standard", "--", *paths)
    untracked = [] if staged else git.fields(repo.git("ls-files", *options))
    note = f"  {counted(len(untracked), 'untracked file')} not shown" if untracked else ""
    say(Styled(total if files else nothing, "strong"), Styled(note, "faint"))


def _show_file(file: FileDiff, terrain: Terrain, *, stat: bool) -> None:
    notes = [*([f"was {file.renamed_from}"] if file.renamed_from else []), *file.notes]
    name = f"{file.path} ({', '.join(notes)})" if notes else file.path
    cells = [*line_counts(file.added, file.removed), tier_cell(terrain.tier_of(file.path))]
    spaced = (part for cell in cells if cell.text for part in ("  ", cell))
    say("" if stat else "\n", Styled(one_line(name), "strong"), *spaced)
    show_landmines(terrain.landmines_in(file.path))
    for line in () if stat else file.patch.split("\n")[:-1]:
        text, style = line.removesuffix("\r"), _STYLES.get(line[:1])
        say(Styled(text, style) if style else text)


def _as_json(file: FileDiff, terrain: Terrain, *, stat: bool) -> dict[str, object]:
    return {
        "path": file.path,
        "renamed_from": file.renamed_from,
        "added": file.added,
        "removed": file.removed,
        "tier": terrain.tier_of(file.path),
        "landmines": terrain.landmines_in(file.path),
        "patch": None if stat else file.patch,
    }
