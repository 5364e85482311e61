"""`atlas map`."""

import click

from atlas_miners.index import query
from atlas_miners.repo_map import MIN_TOKENS, draw_map
from atlas_store.repo import Repo
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import print_json, say, warn
from atlasd.cli.progress import showing_progress


@click.command(epilog=examples("atlas map", "atlas map --tokens 4000 session cookie"))
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option(
    "--tokens",
    type=click.IntRange(MIN_TOKENS),
    default=2000,
    metavar="N",
    show_default=True,
    help="The most that the map may cost.",
)
@json_option
def command(words: tuple[str, ...], tokens: int, as_json: bool) -> None:
    """Print a ranked map of the repository, to put in an agent's context.

    It shows the most used definitions, file by file. With a QUERY it shows those that match, and
    what they use or are used by. Tokens are estimated, on the high side.
    """
    repo = Repo.discover()
    config, text = config_for(repo, "index"), " ".join(words)
    with showing_progress() as progress:
        found = query(repo, config, lambda index: draw_map(index, tokens, text), progress)
    if found.matched is False:
        warn("no definition matches the query, so this is the map of the whole repository.")
    if as_json:
        print_json(found)
    else:
        say(found.text)
