"""`atlas polygraph`: would the tests notice a bug in the change?"""

import click

from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlasd.cli.background import background_option, queue_this_command
from atlasd.cli.options import base_option, config_for, examples, json_option, python_option
from atlasd.cli.output import print_json
from atlasd.cli.progress import showing_progress

_MAX_JOBS = 256
_MAX_BUDGET_SECONDS = 604_800


@click.command(
    epilog=examples(
        "atlas polygraph", "atlas polygraph --base main", "atlas polygraph src/cart.py --exhaustive"
    )
)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@base_option
@click.option("--callers", is_flag=True, help="Also mutate the lines that call what changed.")
@click.option("--exhaustive", is_flag=True, help="Make every mutant, also in logging and messages.")
@click.option(
    "--jobs",
    type=click.IntRange(1, _MAX_JOBS),
    metavar="N",
    help="How many mutants to try at once.  [default: one for each core]",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, _MAX_BUDGET_SECONDS, min_open=True),
    metavar="SECONDS",
    help="Stop after this long, and report what is known.  [default: 600]",
)
@click.option("--no-cache", is_flag=True, help="Neither use nor keep earlier outcomes.")
@python_option
@background_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    paths: tuple[str, ...],
    base: str | None,
    callers: bool,
    exhaustive: bool,
    jobs: int | None,
    budget: float | None,
    no_cache: bool,
    python: str | None,
    background: bool,
    as_json: bool,
) -> None:
    """Ask whether the tests would notice a bug in the change.

    Polygraph makes small wrong versions of the changed lines, or of each PATH whole, and runs the
    tests on them. It never writes your files.

    Exits 0 for trusted or empty, 1 for untrusted, 3 for inconclusive.
    """
    from atlas_verify.polygraph import Request, run_polygraph
    from atlasd.cli.polygraph_text import show_report

    if paths and base:
        raise UsageError("A PATH is mutated whole, so --base has no use.", "Pass one or the other.")
    repo = Repo.discover()
    if background:
        queue_this_command(repo, as_json=as_json)
        return
    config = config_for(repo, "polygraph", "projects", "sandbox")
    request = Request(
        paths=tuple(map(repo.relative, paths)),
        base=base,
        exhaustive=exhaustive,
        callers=callers,
        jobs=jobs,
        budget=budget,
        use_cache=not no_cache,
        python=python,
    )
    with showing_progress() as progress:
        report = run_polygraph(repo, config, request, progress)
    if as_json:
        print_json(report.to_json())
    else:
        show_report(report)
    ctx.exit(Exit.INTERRUPTED if report.interrupted else report.verdict.exit_code)
