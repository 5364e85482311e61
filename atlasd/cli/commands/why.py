"""`atlas why`."""

import click

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import print_json
from atlasd.cli.progress import showing_progress


@click.command(
    epilog=examples(
        "atlas why src/cart.py:42",
        "atlas why src/cart.py:40-60",
        "atlas why Cart.total",
        "atlas why --summary src",
        "atlas why --export agent-trace > traces.jsonl",
    )
)
@click.argument("target", required=False)
@click.option("--summary", is_flag=True, help="Give shares by agent, model and folder.")
@click.option(
    "--export",
    "form",
    type=click.Choice(["git-ai", "agent-trace"]),
    help="Write git-ai notes on commits that have none, or print Agent Trace records.",
)
@click.option("--base", metavar="REV", help="With --export: only the commits after REV.")
@click.option("--dry-run", is_flag=True, help="With --export: write no note.")
@click.option("--all", "in_full", is_flag=True, help="Cut no list or excerpt short.")
@json_option
def command(
    target: str | None,
    summary: bool,
    form: str | None,
    base: str | None,
    dry_run: bool,
    in_full: bool,
    as_json: bool,
) -> None:
    """Say which agent wrote lines of the working tree, at whose request, and in which commit.

    TARGET is PATH, PATH:LINE, PATH:FIRST-LAST, PATH:SYMBOL or SYMBOL. With --summary it is a
    folder or a file, by default the whole tree.

    Evidence is `recorded` by Atlas, `imported` from git-ai, Agent Trace or Entire, or `declared` by
    a commit. A line with none is unknown, which does not mean that a person wrote it.
    """
    if summary and form:
        raise UsageError("--summary and --export exclude one another.", "Give only one.")
    if form and target:
        raise UsageError("--export is about commits, not a TARGET.", "Narrow it with --base REV.")
    if not form and (base or dry_run):
        raise UsageError("--base and --dry-run belong to --export.", "Add it, or leave them out.")
    if not (summary or form):
        _explain(target, in_full=in_full, as_json=as_json)
        return
    from atlasd.cli import why_tree

    if form:
        why_tree.export(Repo.discover(), form, base, dry_run=dry_run, as_json=as_json)
    else:
        why_tree.show_summary(Repo.discover(), target, in_full=in_full, as_json=as_json)


def _explain(target: str | None, *, in_full: bool, as_json: bool) -> None:
    from atlasd.cli import why_json, why_text
    from atlasd.why import ask_why

    if not target:
        raise UsageError("There is nothing to ask about.", "Give PATH[:LINE], or --summary.")
    with showing_progress() as progress:
        answer = ask_why(Repo.discover(), target, progress)
    if as_json:
        print_json(why_json.as_json(answer))
    else:
        why_text.show(answer, in_full=in_full)
