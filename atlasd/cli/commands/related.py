"""`atlas related`."""

import shlex

import click

from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, examples, json_option, limit_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress


@click.command(epilog=examples("atlas related src/cart.py", "atlas related src/cart.py --limit 3"))
@click.argument("path", type=click.Path(readable=False))
@limit_option("files", 10)
@json_option
def command(path: str, limit: int, as_json: bool) -> None:
    """Show the files that tend to change with a file, and why.

    The ranking blends past commits, imports, similar content and the names of tests. The score is
    an estimate of how often a commit of PATH and other files includes that one.
    """
    # Not at the top: it loads numpy, which help and completion should not wait for.
    from atlas_miners.coupling import find_related

    repo = Repo.discover()
    config = config_for(repo, "index")
    with showing_progress() as progress:
        related = find_related(repo, config, repo.relative(path), limit, progress)
    for note in related.notes:
        warn(note)
    if as_json:
        print_json(related)
        return
    basis = f"judged by the code and {related.commits:,} of its commits"
    if not related.results:
        say(Styled("NOTHING RELATED", "strong"), f"  to {related.path}, {basis}")
        return
    found = counted(len(related.results), "file")
    say(Styled("RELATED", "strong"), f"  {found} may change with {related.path}, {basis}")
    say()
    table(
        [
            (
                f"{each.score:.2f}",
                each.path,
                Styled("; ".join(r.detail for r in each.reasons), "faint"),
            )
            for each in related.results
        ]
    )
    say()
    say(f"`atlas impact {shlex.quote(related.path)}` shows its callers and the tests to run.")
