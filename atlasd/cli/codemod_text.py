"""Showing codemods and their matches, and asking about them."""

from collections.abc import Sequence
from textwrap import dedent
from typing import TYPE_CHECKING

from atlas_miners.codemods.codemod import Codemod
from atlas_miners.codemods.rewriting import Site
from atlas_miners.codemods.sweep import FilePlan, Sources
from atlas_store.words import a_few, counted
from atlasd.cli.options import confirm
from atlasd.cli.output import Styled, say, warn

if TYPE_CHECKING:
    from atlas_miners.codemods.review import Kind

_LINES_OF_A_SITE = 8
_LEFT_SHOWN = 20


def show_site(path: str, site: Site, *, err: bool = False) -> None:
    """A match, and what it becomes."""
    say(
        "  ",
        Styled(f"{path}:{site.line}", "strong"),
        f"  {site.problem}" * bool(site.problem),
        err=err,
    )
    sides = [("-", "removed", site.before), ("+", "added", site.after)]
    for sign, style, code in [(" ", "faint", site.before)] if site.problem else sides:
        lines = dedent(code.replace("\r\n", "\n").removeprefix("\ufeff")).splitlines()
        for line in lines[:_LINES_OF_A_SITE]:
            say(Styled(f"  {sign} {line}", style), err=err)
        if len(lines) > _LINES_OF_A_SITE:
            more = counted(len(lines) - _LINES_OF_A_SITE, "more line")
            say(Styled(f"    ({more})", "faint"), err=err)


def sites_in(plans: Sequence[FilePlan], *, left: bool = False) -> list[tuple[str, Site]]:
    """The matches that are rewritten, or those that are left, each with its path."""
    return [(p.path, site) for p in plans for site in p.sites if bool(site.problem) == left]


def how_many(sites: Sequence[tuple[str, Site]]) -> str:
    """`3 matches in 2 files`."""
    files = len({path for path, _ in sites})
    return f"{counted(len(sites), 'match', 'matches')} in {counted(files, 'file')}"


def show_left(plans: Sequence[FilePlan]) -> None:
    """The matches that only a person can rewrite."""
    if left := sites_in(plans, left=True):
        say(f"\nLeft for you, {how_many(left)}:")
        for path, site in left[:_LEFT_SHOWN]:
            show_site(path, site)


def warn_of_unread(sources: Sources) -> None:
    """Name the files that were not searched."""
    if sources.unread:
        named = a_few([f"{path} ({reason})" for path, reason in sources.unread.items()])
        warn(f"did not search {named}.")


def ask_about_kind(codemod: Codemod, kind: "Kind", *, yes: bool) -> bool:
    """The user's review of one kind of match."""
    if not yes:
        say("\n", Styled(codemod.message, "faint"), err=True)
        say(f"{counted(kind.count, 'match', 'matches')} {kind.words}:", err=True)
        for path, site in kind.samples:
            show_site(path, site, err=True)
    return confirm("Is the edit right for these?", yes=yes, default=True)
