"""`atlas g branches`."""

import time

import click

from atlas_store.repo import Repo
from atlasd.cli.g.showing import against_upstream, fitted
from atlasd.cli.options import examples, json_option, limit_option
from atlasd.cli.output import Styled, Text, print_json, say, table, warn
from atlasd.palette.branches import BranchState, list_branches
from atlasd.text import duration


@click.command("branches", epilog=examples("atlas g branches"))
@limit_option("branches", 20)
@click.option("--remote", "-r", is_flag=True, help="Those of the remotes, as last fetched.")
@json_option
def command(limit: int, remote: bool, as_json: bool) -> None:
    """List branches, newest first, and what is merged or not pushed."""
    repo = Repo.discover()
    found = list_branches(repo, limit, remote=remote)
    if repo.is_shallow:
        warn("this clone is shallow, so the counts may be wrong. Run `git fetch --unshallow`.")
    if as_json:
        print_json(found)
        return
    if not found.branches:
        say("No remote branch has been fetched." if remote else "No branch has a commit yet.")
        return
    heading = ["  branch", "age", f"against {found.default}" if found.default else "", "upstream"]
    cells = [_cells(branch, found.default) for branch in found.branches]
    heading, *cells = (row[:-1] if remote else row for row in (heading, *cells))
    used = sum(max(map(len, column)) + 2 for column in zip(heading, *cells, strict=True))
    rows: list[list[Text]] = [[Styled(word, "faint") for word in (*heading, "last commit")]]
    for branch, (name, *rest) in zip(found.branches, cells, strict=True):
        where = f"(in {branch.worktree}) " if branch.worktree else ""
        shown = Styled(name, "good") if branch.current else name
        rows.append([shown, *rest, fitted(where + branch.subject, used)])
    table(rows, indent="")
    if more := found.total - len(found.branches):
        say(f"  and {more:,} older, which `--limit {found.total}` lists")


def _cells(branch: BranchState, default: str | None) -> list[str]:
    upstream = against_upstream(
        branch.upstream, gone=branch.upstream_gone, to_push=branch.to_push, to_pull=branch.to_pull
    )
    name = f"{'*' if branch.current else ' '} {branch.name}"
    return [name, duration(time.time() - branch.time), _standing(branch, default), upstream]


def _standing(branch: BranchState, default: str | None) -> str:
    if default is None or default == branch.name:
        return ""
    behind = f"{branch.behind:,} behind" if branch.behind else ""
    if branch.ahead:
        return ", ".join(filter(None, (f"{branch.ahead:,} ahead", behind)))
    if default in (branch.upstream, f"origin/{branch.name}") or not behind:
        return behind or "same"
    return "merged"
