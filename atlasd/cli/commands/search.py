"""`atlas search`."""

import click

from atlas_miners.index import query
from atlas_miners.search import search
from atlas_store.repo import Repo
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import print_json, say, table
from atlasd.cli.progress import showing_progress


@click.command(epilog=examples("atlas search retry_backoff", 'atlas search "password reset"'))
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, help="How many results.")
@json_option
def command(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find code by name or by what it does."""
    repo, text = Repo.discover(), " ".join(words)
    with showing_progress() as progress:
        hits = query(repo, config_for(repo, "index"), lambda i: search(i, text, limit), progress)
    if as_json:
        print_json({"results": hits})
    elif hits:
        table([(f"{hit.path}:{hit.start_line}", hit.symbol or "") for hit in hits], indent="")
    else:
        say("Nothing matches.")
