"""`atlas polygraph`: would the tests notice a bug in the change?"""

import os
import re
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from atlas_store.config import Config
from atlas_store.errors import Exit, UsageError
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.cli.background import background_option, queue_this_command
from atlasd.cli.options import (
    base_option,
    config_for,
    confirm,
    examples,
    json_option,
    python_option,
    yes_option,
)
from atlasd.cli.output import print_json, say
from atlasd.cli.progress import showing_progress

if TYPE_CHECKING:
    from atlas_verify.polygraph import Report, Request

_MAX_JOBS = 256
_MAX_BUDGET_SECONDS = 604_800
_MAX_SHARDS = 1000
_EXCLUSIVE = (
    ("PATH", "--base"),
    ("--json", "--format"),
    ("--engine mutmut", "--import", "--shard", "--scheduler"),
    *(("--import", flag) for flag in ("--callers", "--exhaustive", "--jobs", "--budget")),
    ("--import", "--python"),
)
"""Of each group, a call may have one."""

_format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["sarif", "github", "mutation-report"], case_sensitive=False),
    help="Print SARIF, GitHub's workflow commands, or a report for Stryker's viewer.",
)


class _Polygraph(click.Group):
    """Takes paths, unless the first word that is no option names a subcommand."""

    allow_interspersed_args = True

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        options = [each for each in self.params if isinstance(each, click.Option)]
        take_values = {name for each in options if not each.is_flag for name in each.opts}
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] != "--":
            at += 2 if args[at] in take_values else 1
        if at < len(args) and (subcommand := self.commands.get(args[at])):
            name, rest = f"{info_name} {args[at]}", [*args[:at], *args[at + 1 :]]
            return subcommand.make_context(name, rest, parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= _MAX_SHARDS:
        raise click.BadParameter(f"it must be I/N, with I from 1 to N, and N up to {_MAX_SHARDS}.")
    return int(found[1]), int(found[2])


@click.group(
    cls=_Polygraph,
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
@_format_option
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
    document = None
    with showing_progress() as progress:
        if imported:
            from atlas_verify.polygraph.adapters.stryker import import_report

            report = import_report(repo, config, request, imported)
        elif shard:
            from atlas_verify.polygraph.spread.shards import run_shard

            share = run_shard(repo, config, request, *shard, progress)
            report, document = share.report, share.to_json()
        elif engine == "mutmut":
            from atlas_verify.polygraph.adapters.mutmut import run_mutmut

            consent = partial(confirm, yes=yes)
            report = run_mutmut(repo, config, _despite_output(repo, request), consent, progress)
        else:
            report = _run(repo, config, _despite_output(repo, request), scheduler, progress)
    _finish(ctx, report, document)


@command.command(epilog=examples("atlas polygraph merge shard-*.json --format github"))
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@_format_option
@json_option
@click.pass_context
def merge(ctx: click.Context, files: tuple[Path, ...], form: str | None, as_json: bool) -> None:
    """Give the verdict on a run that was split with --shard.

    Each FILE is the --json output of one shard. Inside a repository, the working tree must be the
    one that they tested. With a shard missing, the verdict is inconclusive.
    """
    from atlas_verify.polygraph.spread.shards import merge_shards

    _refuse_clashes(ctx, {})
    repo = None
    with suppress(UsageError):
        repo = Repo.discover()
    _finish(ctx, merge_shards(files, repo))


def _refuse_clashes(ctx: click.Context, others: Mapping[str, bool]) -> None:
    given = {each.opts[0]: ctx.params.get(each.name or "") for each in ctx.command.params}
    given |= others
    for group in _EXCLUSIVE:
        present = [name for name in group if given.get(name) not in (None, False)]
        if present[1:]:
            cause = f"{present[0]} and {present[1]} do not go together."
            raise UsageError(cause, "Pass one or the other.")


def _despite_output(repo: Repo, request: "Request") -> "Request":
    """The request, with the files that this command prints into not taken for the change."""
    from atlas_verify.polygraph.checkout import default_change

    streams = (os.fstat(stream.fileno()) for stream in (sys.stdout, sys.stderr))
    files = [found for found in streams if stat.S_ISREG(found.st_mode)]
    if request.paths or request.base or not files:
        return request

    def is_output(path: str) -> bool:
        return any(os.path.samestat(file, os.lstat(repo.root / path)) for file in files)

    return replace(request, change=default_change(repo, is_output))


def _run(
    repo: Repo, config: Config, request: "Request", scheduler: str | None, progress: Progress
) -> "Report":
    from atlas_verify.polygraph import run_polygraph

    if scheduler is None:
        return run_polygraph(repo, config, request, progress)

    from atlas_verify.cluster import connect
    from atlas_verify.polygraph.spread.dispatch import decide_on

    with connect(scheduler) as cluster:
        return run_polygraph(repo, config, request, progress, partial(decide_on, cluster))


def _finish(ctx: click.Context, report: "Report", document: object = None) -> NoReturn:
    from atlasd.cli.polygraph_text import show_report

    if ctx.params["as_json"]:
        print_json(document or report.to_json())
    elif ctx.params["form"]:
        _export(report, ctx.params["form"])
    else:
        show_report(report)
    ctx.exit(Exit.INTERRUPTED if report.interrupted else report.verdict.exit_code)


def _export(report: "Report", form: str) -> None:
    from atlas_verify.annotations import to_github, to_sarif
    from atlas_verify.polygraph.exports.annotated import RULES, annotate
    from atlas_verify.polygraph.exports.elements import to_mutation_report

    if form == "github":
        for line in to_github(annotate(report)):
            say(line)
        return
    if form == "sarif":
        checked = report.verdict.exit_code is not Exit.UNCHECKED and not report.interrupted
        tool, remarks = "Atlas Polygraph", annotate(report)
        print_json(to_sarif(remarks, tool=tool, version=__version__, rules=RULES, checked=checked))
    else:
        print_json(to_mutation_report(Repo.discover(), report, __version__))
    say(f"{report.verdict.upper()}  {report.reason}", err=True)
