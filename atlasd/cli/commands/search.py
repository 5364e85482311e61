"""`atlas search`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from atlas_miners.escaping import on_one_line
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlasd.cli.options import config_for, examples, json_option, limit_option
from atlasd.cli.output import Styled, print_json, say, warn
from atlasd.cli.progress import showing_progress
from atlasd.cli.quick_search import DEFAULT_LIMIT, MAX_LIMIT
from atlasd.daemon.client import ask

_HASH_DIGITS = 10
_PATHS_NAMED = 3


@click.command(
    epilog=examples(
        "atlas search retry_backoff",
        "atlas search Cart.total",
        "atlas search how are passwords reset",
        "atlas search --history flaky timeout",
    )
)
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@limit_option("results", DEFAULT_LIMIT, most=MAX_LIMIT)
@click.option("--history", is_flag=True, help="Search commit messages instead of the code.")
@json_option
def command(words: tuple[str, ...], limit: int, history: bool, as_json: bool) -> None:
    """Find code by name or by what it does.

    Definitions and files with that very name come first. The query has no operators. If it starts
    with a dash, put `--` before it.
    """
    repo, text = Repo.discover(), " ".join(words)
    if history:
        _show_commits(repo, text, limit, as_json)
    else:
        answer = ask(repo, "search", {"cwd": str(Path.cwd()), "text": text, "limit": limit})
        show_results(text, limit, as_json, answer)


def show_results(text: str, limit: int, as_json: bool, answer: dict[str, Any] | None) -> int:
    """Print the daemon's answer, or search here if it gave none."""
    answer = answer or _search_here(text, limit)
    if as_json:
        print_json(answer)
        return Exit.OK
    for note in answer["notes"]:
        warn(note)
    for place, hit in enumerate(answer["results"]):
        if place:
            say()
        _show_hit(hit)
    if not answer["results"]:
        say("Nothing matches. Try other words; `atlas sync --skipped` lists what is not indexed.")
    return Exit.OK


def _search_here(text: str, limit: int) -> dict[str, Any]:
    from atlasd.searching import find

    repo = Repo.discover()
    config = config_for(repo, "index", "roles")
    with showing_progress() as progress:
        return asdict(find(repo, config, text, limit, progress))


def _show_hit(hit: dict[str, Any]) -> None:
    symbol = f"  {hit['symbol']}" if hit["symbol"] else ""
    why = Styled(f"  ({'; '.join(hit['why'])})", "faint")
    first = hit["snippet"][0]["line"] if hit["snippet"] and not symbol else hit["start_line"]
    say(Styled(f"{on_one_line(hit['path'])}:{first}", "strong"), symbol, why)
    for line in hit["snippet"]:
        say(Styled(f"{line['line']:>6}  ", "faint"), line["text"])


def _show_commits(repo: Repo, text: str, limit: int, as_json: bool) -> None:
    from atlasd.searching import find_commits

    with showing_progress() as progress:
        found = find_commits(repo, text, limit, progress)
    if as_json:
        print_json(found)
        return
    for note in found.notes:
        warn(note)
    for hit in found.results:
        about = Styled(f"  ({hit.author}, {datetime.fromisoformat(hit.date).date()})", "faint")
        say(Styled(hit.commit[:_HASH_DIGITS], "strong"), f"  {hit.subject}", about)
        if hit.paths:
            more = len(hit.paths) - _PATHS_NAMED
            named = ", ".join(hit.paths[:_PATHS_NAMED]) + (
                f" and {more:,} more" if more > 0 else ""
            )
            say(" " * (_HASH_DIGITS + 2), Styled(named, "faint"))
    if not found.results:
        say("No commit message matches.")
