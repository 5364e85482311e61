"""The forms of `atlas why` that are about a whole tree or history: summary and export."""

import json
import os
from collections.abc import Sequence

import click

from atlas_miners.provenance.export import attested_commits, write_notes
from atlas_miners.provenance.outside import agent_trace, git_ai
from atlas_miners.provenance.shares import Share, summarise
from atlas_miners.provenance.survey import survey
from atlas_receipts.sharing.signers import trusted_signers
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd import __version__
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.cli.progress import showing_progress

_ROWS = 10
_BOUNDARY = "A line with no provenance is in no count here. That does not make it a person's."


def show_summary(repo: Repo, path: str | None, *, in_full: bool, as_json: bool) -> None:
    """Shares by agent, model and folder."""
    under, trusted = _place(repo, path), trusted_signers(repo)
    with showing_progress() as progress:
        found = summarise(survey(repo, under, trusted, progress), under, trusted)
    if as_json:
        print_json(found)
        return
    total, where = found.total, "the working tree" if under == "." else under
    lines = f"{counted(total.lines, 'line')} in {where}"
    if total.agent_lines:
        say(
            Styled("AGENT", "strong"),
            f"  wrote {total.agent_lines:,} of {lines} ({total.share:.1%})",
        )
        folders = [each for each in found.folders if each.agent_lines]
        for title, own in (("Agent", found.agents), ("Model", found.models), ("Folder", folders)):
            say()
            _show_shares(title, own, None if in_full else _ROWS)
    else:
        say(Styled("UNKNOWN", "strong"), f"  no agent provenance for any of {lines}")
    say()
    if found.untrusted_lines:
        say(f"Left out: {counted(found.untrusted_lines, 'line')} shared under unknown keys.")
    say(_BOUNDARY)
    say("Ask about lines with `atlas why PATH`." if total.agent_lines else "Run `atlas connect`.")


def export(repo: Repo, form: str, base: str | None, *, dry_run: bool, as_json: bool) -> None:
    """Write git-ai notes, or print Agent Trace records."""
    with showing_progress() as progress:
        commits = attested_commits(repo, base, trusted_signers(repo), progress)
        if form == git_ai.SOURCE:
            noted = write_notes(repo, commits, dry_run=dry_run)
        else:
            records = [agent_trace.format_record(*each, __version__) for each in commits]
    if as_json:
        print_json(noted if form == git_ai.SOURCE else {"records": records})
    elif form == git_ai.SOURCE:
        verb = "Would write" if dry_run else "Wrote"
        say(f"{verb} {counted(len(noted.written), 'note')} to {git_ai.NOTES_REF}.")
        if noted.kept:
            say(f"Left alone: {counted(len(noted.kept), 'commit')} with a note already.")
        if noted.written and not dry_run:
            say(f"Share them with `git push origin {git_ai.NOTES_REF}`.")
    else:
        for record in records:
            click.echo(json.dumps(record))
        say(f"Exported {counted(len(records), 'commit')} with recorded lines.", err=True)


def _place(repo: Repo, typed: str | None) -> str:
    path = repo.relative(typed) if typed else "."
    if not os.path.lexists(repo.root / path):
        raise UsageError(f"There is no {typed} in the working tree.", "Name a folder or a file.")
    return path


def _show_shares(title: str, shares: Sequence[Share], rows: int | None) -> None:
    headings = (title, "lines", "share", "recorded", "imported", "declared")
    listed: list[Sequence[Text]] = [[Styled(word, "faint") for word in headings]]
    for each in shares[:rows]:
        grades = (f"{count:,}" for count in (each.recorded, each.imported, each.declared))
        name = each.name or "(not named)"
        listed.append([name, f"{each.agent_lines:,}", f"{each.share:.1%}", *grades])
    table(listed)
    if rest := len(shares) - len(shares[:rows]):
        say(f"  and {rest:,} more: `--all` lists them")
