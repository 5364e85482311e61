"""`atlas context`."""

from typing import TYPE_CHECKING

import click

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress

if TYPE_CHECKING:
    from atlasd.agent.context import Manifest


@click.command(
    epilog=examples('atlas context "expire idle sessions"', "atlas context --manifest HASH")
)
@click.argument("words", metavar="[REQUEST]", nargs=-1)
@click.option(
    "--tokens",
    type=click.IntRange(0),
    metavar="N",
    help="The most that it may cost.  [default: context.tokens]",
)
@click.option("--manifest", "digest", metavar="HASH", help="List what an earlier context held.")
@json_option
def command(words: tuple[str, ...], tokens: int | None, digest: str | None, as_json: bool) -> None:
    """Print what the agent would be told of the repository for a request. No model is called.

    It has your ATLAS.md, AGENTS.md and CLAUDE.md, a map, the code that matches, the files that
    change with it, and its landmines.
    """
    # Not at the top: help and completion should not wait for the miners.
    from atlasd.agent.context import build_context

    repo = Repo.discover()
    if digest is not None:
        if words:
            raise click.UsageError("--manifest shows an earlier context, so it takes no request.")
        _show_manifest(_earlier(repo, digest), as_json)
        return
    config = config_for(repo, "context", "index")
    with showing_progress() as progress:
        context = build_context(repo, config, " ".join(words), tokens, progress)
    for note in context.notes:
        warn(note)
    if as_json:
        print_json({**_fields(context.manifest), "text": context.text, "tokens": context.tokens})
        return
    say(context.text)
    size = f"\nAbout {context.tokens:,} tokens. Manifest {context.manifest.hash}"
    say(Styled(size, "faint"), err=True)


def _earlier(repo: Repo, digest: str) -> "Manifest":
    from atlasd.agent.context import load_manifest

    if manifest := load_manifest(repo, digest.lower()):
        return manifest
    raise AtlasError(
        f"This clone has no manifest {digest}.",
        "Give the whole hash, as `atlas why --json` shows it. A manifest is kept for 30 days.",
    )


def _show_manifest(manifest: "Manifest", as_json: bool) -> None:
    if as_json:
        print_json(_fields(manifest))
        return
    rows = []
    for each in manifest.entries:
        lines = f":{each.start_line}-{each.end_line}" if each.end_line else ""
        rows.append((each.kind, f"{each.path or ''}{lines}", f"{each.tokens} tokens"))
    table(rows, indent="")


def _fields(manifest: "Manifest") -> dict[str, object]:
    return {"manifest": manifest.hash, "entries": manifest.entries}
