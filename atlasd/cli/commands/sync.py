"""`atlas sync`."""

from collections import defaultdict

import click

from atlas_miners.index import SyncReport, sync
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress
from atlasd.daemon.address import is_running
from atlasd.models.embedding import embed_pending


@click.command(epilog=examples("atlas sync", "atlas sync --skipped"))
@click.option("--skipped", is_flag=True, help="List every file that is left out, and why.")
@click.option("--vectors", is_flag=True, help="Make search's vectors now, even if a daemon runs.")
@json_option
def command(skipped: bool, vectors: bool, as_json: bool) -> None:
    """Bring the index up to date.

    Every query does this by itself. Only files that changed are parsed, and an interrupted sync
    resumes where it stopped.
    """
    repo = Repo.discover()
    config = config_for(repo, "index", "roles")
    with showing_progress() as progress:
        report = sync(repo, config, progress)
        is_ours = vectors or not _left_to_daemon(repo)
        warnings = embed_pending(repo, config, progress) if is_ours else []
    for warning in warnings:
        warn(warning)
    if as_json:
        print_json({**vars(report), "skipped": [vars(each) for each in report.skipped]})
        return
    held = [(report.files, "file"), (report.symbols, "symbol"), (report.edges, "edge")]
    work = f"{report.parsed:,} parsed" if report.parsed else "nothing to parse"
    say(Styled("UP TO DATE", "good"), f"  {', '.join(counted(*each) for each in held)} ({work})")
    if report.skipped:
        say()
        say(f"Left out: {counted(len(report.skipped), 'file')}")
        _show_skipped(report, in_full=skipped)


def _left_to_daemon(repo: Repo) -> bool:
    if not is_running(repo):
        return False

    from atlasd.daemon.client import ask

    return bool(ask(repo, "sync", {"root": str(repo.root)}))


def _show_skipped(report: SyncReport, *, in_full: bool) -> None:
    paths = defaultdict(list)
    for each in report.skipped:
        paths[each.reason].append(each.path)
    if in_full or len(paths) == len(report.skipped):
        table([(each.path, Styled(each.reason, "faint")) for each in report.skipped])
        return
    table(
        [
            (reason, first + (f" and {len(rest):,} more" if rest else ""))
            for reason, (first, *rest) in paths.items()
        ]
    )
    say()
    say("`atlas sync --skipped` lists them all.")
