"""`atlas polygraph`: would the tests notice a bug in the change?"""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import click

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.cli import polygraph_runs as runs
from atlasd.cli.background import background_option, queue_this_command
from atlasd.cli.options import (
    PathsOrSubcommand,
    base_option,
    config_for,
    examples,
    json_option,
    python_option,
    repo_if_any,
    yes_option,
)
from atlasd.cli.polygraph_formats import finish, format_option

_MAX_JOBS = 256
_MAX_BUDGET_SECONDS = 604_800
_MAX_SHARDS = 1000
_EXCLUSIVE = (
    ("PATH", "--base"),
    ("--json", "--format"),
    ("--engine mutmut", "--import", "--shard", "--scheduler"),
    *(("--import", f"--{n}") for n in ("callers", "exhaustive", "jobs", "budget", "python")),
)
"""Of each group, a call may have one."""


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= _MAX_SHARDS:
        raise click.BadParameter(f"it must be I/N, with I from 1 to N, and N up to {_MAX_SHARDS}.")
    return int(found[1]), int(found[2])


def _budget(ctx: click.Context, param: click.Parameter, seconds: float | None) -> float | None:
    if seconds and math.isnan(seconds):  # It lies outside no range.
        raise click.BadParameter("it must be a number of seconds.")
    return seconds


@click.group(
    cls=PathsOrSubcommand,
    invoke_without_command=True,
    subcommand_metavar="",
    epilog=examples(
        "atlas polygraph",
        "atlas polygraph --base main --format github",
        "atlas polygraph src/cart.py --exhaustive",
        "atlas polygraph --base main --shard 1/4 --json > shard-1.json",
    ),
)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@base_option
@click.option("--callers", is_flag=True, help="Also mutate the lines that call what changed.")
@click.option("--exhaustive", is_flag=True, help="Make every mutant, also in logging and messages.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, _MAX_JOBS),
    metavar="N",
    help="How many mutants to try at once.  [default: one for each core]",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, _MAX_BUDGET_SECONDS, min_open=True),
    metavar="SECONDS",
    callback=_budget,
    help="Stop after this long, and report what is known.  [default: 600]",
)
@click.option("--no-cache", is_flag=True, help="Neither use nor keep earlier outcomes.")
@python_option
@click.option(
    "--engine",
    type=click.Choice(["atlas", "mutmut"], case_sensitive=False),
    default="atlas",
    help="What makes and decides the mutants.  [default: atlas]",
)
@click.option(
    "--import",
    "imported",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Judge a Stryker report and run nothing: all of it, or its part in PATH or since --base.",
)
@click.option("--shard", metavar="I/N", callback=_shard, help="Try only the Ith of N shares.")
@click.option("--scheduler", metavar="ADDRESS", help="Try the mutants on this Dask cluster.")
@yes_option
@background_option
@format_option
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
    engine: str,
    imported: Path | None,
    shard: tuple[int, int] | None,
    scheduler: str | None,
    yes: bool,
    background: bool,
    form: str | None,
    as_json: bool,
) -> None:
    """Ask whether the tests would notice a bug in the change.

    Polygraph makes small wrong versions of the changed lines, or of each PATH whole, and runs the
    tests on them. It never writes your files.

    Exits 0 for trusted or empty, 1 for untrusted, 3 for inconclusive.
    """
    from atlas_verify.polygraph import Request

    _refuse_clashes(ctx, {"PATH": bool(paths), "--engine mutmut": engine == "mutmut"})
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
    if shard:
        finish(ctx, *runs.on_shard(repo, config, request, *shard))
    if imported:
        finish(ctx, runs.from_stryker(repo, config, request, imported))
    if engine == "mutmut":
        finish(ctx, runs.by_mutmut(repo, config, request, yes=yes))
    if scheduler is not None:
        finish(ctx, runs.on_cluster(repo, config, request, scheduler))
    finish(ctx, runs.here(repo, config, request))


@command.command(epilog=examples("atlas polygraph merge shard-*.json --format github"))
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@format_option
@json_option
@click.pass_context
def merge(ctx: click.Context, files: tuple[Path, ...], form: str | None, as_json: bool) -> None:
    """Give the verdict on a run that was split with --shard.

    Each FILE is the --json output of one shard. Inside a repository, the working tree must be the
    one that they tested. With a shard missing, the verdict is inconclusive.
    """
    from atlas_verify.polygraph.spread.shards import merge_shards

    _refuse_clashes(ctx, {})
    finish(ctx, merge_shards(files, repo_if_any()))


def _refuse_clashes(ctx: click.Context, others: Mapping[str, bool]) -> None:
    given = {each.opts[0]: ctx.params.get(each.name or "") for each in ctx.command.params}
    given |= others
    for group in _EXCLUSIVE:
        present = [name for name in group if given.get(name) not in (None, False)]
        if present[1:]:
            cause = f"{present[0]} and {present[1]} do not go together."
            raise UsageError(cause, "Pass one or the other.")
