"""`atlas logbook`."""

import os
import sys
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import confirm, examples, json_option, repo_if_any, since_option, yes_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress
from atlasd.logbook import keeping
from atlasd.logbook.index import read_index
from atlasd.logbook.settings import Settings, Source, read_settings, save_settings, settings_path
from atlasd.logbook.sources import configured_address
from atlasd.logbook.wording import ROLE

_START = "Start it with `atlas logbook init --vault DIR`."
_FOLDER = click.Path(file_okay=False, resolve_path=True)
_SOURCE = click.Choice([each.value for each in Source], case_sensitive=False)


@click.group(epilog=examples("atlas logbook init --vault ~/notes", "atlas logbook now"))
def command() -> None:
    """Keep a private record of your own work, with evidence, as Markdown."""


@command.command(epilog=examples("atlas logbook init --vault ~/notes --redact 'Project Falcon'"))
@click.option("--vault", metavar="DIR", help="The folder for the notes.")
@click.option("--author", metavar="EMAIL", multiple=True, help="Another address of yours.")
@click.option(
    "--repo", type=_FOLDER, metavar="DIR", multiple=True, help="Another repository to read."
)
@click.option(
    "--exclude",
    type=_FOLDER,
    metavar="DIR",
    multiple=True,
    help="Read no repository in this folder.",
)
@click.option("--redact", metavar="TEXT", multiple=True, help="Hide this everywhere.")
@click.option("--disable", type=_SOURCE, multiple=True, help="Switch a source off.")
@click.option("--enable", type=_SOURCE, multiple=True, help="Switch a source on again.")
@click.option(
    "--use-model/--no-model", "model", default=None, help="Let the weak model word highlights."
)
@yes_option
@json_option
def init(vault: str | None, yes: bool, as_json: bool, **given: Any) -> None:
    """Switch the logbook on, or add to its settings."""
    before, here = read_settings(), repo_if_any()
    if vault:
        folder = os.path.realpath(os.path.expanduser(vault))
        settings = replace(
            before or Settings(folder), vault=folder, mounted=os.path.ismount(folder)
        )
    elif before:
        settings = before
    else:
        raise UsageError("The logbook needs a folder for its notes.", "Pass --vault DIR.")
    repos = [*filter(None, [here]), *(Repo.discover(Path(each)) for each in given["repo"])]
    settings = _with(settings, repos, given)
    if Path(settings.vault).is_file():
        raise UsageError(f"{settings.vault} is a file.", "Name a folder with --vault.")
    if any(settings.folder.is_relative_to(repo.root) for repo in repos):
        warn("the vault is inside a repository, where a commit could publish it.")
    if vault and not confirm(f"Keep your logbook in {settings.folder}?", yes=yes, default=True):
        say("Nothing was changed.")
        return
    if vault:
        Path(settings.vault).mkdir(parents=True, exist_ok=True)
    save_settings(settings)
    _show_status(settings, as_json)


@command.command(
    epilog=examples(
        "atlas logbook now",
        "atlas logbook now --since 2026-01-01",
        "atlas logbook now --rollup quarter",
    )
)
@since_option("Go back to this day, and make one page of it all.")
@click.option(
    "--rollup",
    type=click.Choice(["quarter"], case_sensitive=False),
    help="Make a page for each quarter.  [default: the last and the present one]",
)
@json_option
def now(since: datetime | None, rollup: str | None, as_json: bool) -> None:
    """Bring the notes up to date. What you typed into them stays."""
    settings, today = _switched_on(), date.today()
    reviews = keeping.review_pages(min(since.date(), today) if since else None, bool(rollup), today)
    with showing_progress() as progress:
        models = keeping.own_models()
        report = keeping.keep_logbook(settings, repo_if_any(), models, today, reviews, progress)
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json(report)
        return
    say(Styled(report.summary, "strong"))
    say(report.model)
    for reason in report.dropped:
        say(Styled("  Dropped ", "warn"), reason)
    if report.prompts:
        say(f"{counted(report.prompts, 'piece')} of work to add by hand: see the end of each note.")
    for path in report.reviews or report.written[-1:]:
        say(f"  {path}")
    if not report.entries:
        say("Look further back with --since, or add an address with `atlas logbook init --author`.")


@command.command(epilog=examples("atlas logbook status --json"))
@json_option
def status(as_json: bool) -> None:
    """Show the settings, the last run, and what waits for the vault."""
    if settings := read_settings():
        _show_status(settings, as_json)
    elif as_json:
        print_json({"enabled": False})
    else:
        say(f"The logbook is off. {_START}")


@command.command("open", epilog=examples("atlas logbook open", "atlas logbook open 2026-Q1 --path"))
@click.argument("name", required=False)
@click.option("--path", "only_path", is_flag=True, help="Only print where the note is.")
@json_option
def open_note(name: str | None, only_path: bool, as_json: bool) -> None:
    """Open the latest week's note, or the one called NAME, with your program for Markdown."""
    settings, pages = _switched_on(), read_index().pages
    if not settings.has_vault:
        raise AtlasError(f"The vault {settings.vault} is missing.", f"Bring it back. Or: {_START}")
    names = sorted(pages, key=lambda each: (not pages[each].is_review, pages[each].first))
    fitting = [each for each in names if name is None or each.lower() == name.lower()]
    path = keeping.note_path(settings, fitting[-1], pages[fitting[-1]]) if fitting else None
    if path is None or not path.exists():
        cause = f"There is no note called {name!r}." if name else "There is no note yet."
        raise UsageError(cause, f"Run `atlas logbook now`, and look in {settings.folder}.")
    if as_json:
        print_json({"path": path})
        return
    say(str(path))
    if not only_path and sys.stdout.isatty():
        click.launch(str(path))


def _switched_on() -> Settings:
    if settings := read_settings():
        return settings
    raise UsageError(f"The logbook is off: there is no {settings_path()}.", _START)


def _with(settings: Settings, repos: list[Repo], given: dict[str, Any]) -> Settings:
    added = {
        "authors": [*given["author"], *map(configured_address, repos)],
        "repositories": [str(each.main_root) for each in repos],
        "excluded": given["exclude"],
        "redact": given["redact"],
    }
    lists: dict[str, Any] = {
        key: [*dict.fromkeys(filter(None, [*getattr(settings, key), *more]))]
        for key, more in added.items()
    }
    switched = dict.fromkeys(given["enable"], True) | dict.fromkeys(given["disable"], False)
    model = settings.model if given["model"] is None else given["model"]
    return replace(settings, **lists, sources={**settings.sources, **switched}, model=model)


def _show_status(settings: Settings, as_json: bool) -> None:
    index, models = read_index(), keeping.own_models()
    model = models.info(ROLE).model if settings.model and models.has(ROLE) else None
    entries = sum(not fact.is_prompt for fact in index.facts(settings))
    waiting, roots = keeping.waiting(settings, index), keeping.roots(settings, index)
    sources = {each.value: settings.reads(each) for each in Source}
    if as_json:
        print_json(
            {"enabled": True, "vault": settings.vault, "vault_found": settings.has_vault}
            | {"authors": settings.authors, "repositories": roots, "sources": sources}
            | {"model": model, "asked_in": index.asked_in, "dropped": index.dropped}
            | {"since": index.since, "ran_on": index.ran_on, "entries": entries, "waiting": waiting}
            | {"warnings": index.warnings}
        )
        return
    say(Styled("The logbook is on", "good"), f". Edit {settings_path()}, or delete it to stop.")
    found = f"{entries:,} since {index.since}, as of {index.ran_on}; {waiting:,} waiting"
    asks = f"{model} gets your entries once a week; last in {index.asked_in or 'no week yet'}"
    table(
        [
            (
                "notes",
                f"{settings.folder}{'' if settings.has_vault else ' (the vault is missing)'}",
            ),
            ("you", ", ".join(settings.authors) or "each repository's user.email"),
            *(("repository", root) for root in roots),
            ("sources", ", ".join(name + ("" if on else " (off)") for name, on in sources.items())),
            ("redacted", counted(len(settings.redact), "term")),
            ("model", asks if model else "none: entries are plain, and nothing is sent"),
            ("entries", found if index.ran_on else "none yet: run `atlas logbook now`"),
            *(("dropped", reason) for reason in index.dropped),
            *(("last run", warning) for warning in index.warnings),
        ]
    )
