"""`atlas trust`."""

import click

from atlas_receipts.trust.ladder import Ladder, evaluate_trust
from atlas_receipts.trust.policy import Scope
from atlas_receipts.trust.rules import Tier
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, examples, json_option, moment_of
from atlasd.cli.output import Styled, Text, print_json, say, table, warn
from atlasd.cli.progress import showing_progress


@click.command(epilog=examples("atlas trust", "atlas trust --as-of 2026-03-31 --json"))
@click.option("--evaluate", is_flag=True, help="Read every commit again, not only the new ones.")
@click.option(
    "--as-of", metavar="DATE", help="Judge as at this time, or at the end of this day in UTC."
)
@json_option
def command(evaluate: bool, as_of: str | None, as_json: bool) -> None:
    """Show the tier that agents have earned in each folder, and what the next one takes.

    Tiers are earned by agent changes that reach the default branch with a passing receipt and
    stay as they are. Nothing enforces a tier yet.
    """
    moment = None if as_of is None else moment_of(as_of)
    repo = Repo.discover()
    config = config_for(repo, "trust")
    with showing_progress() as progress:
        ladder = evaluate_trust(repo, config, moment, progress, afresh=evaluate)
    if repo.is_shallow:
        warn("this clone is shallow, so older changes are missing. Run `git fetch --unshallow`.")
    if as_json:
        when = ladder.as_of.isoformat(timespec="seconds")
        print_json({"branch": ladder.branch, "as_of": when, "scopes": ladder.scopes})
    else:
        _show(ladder)


def _show(ladder: Ladder) -> None:
    where = f"{ladder.branch or 'a branch'} as of {ladder.as_of:%Y-%m-%d}"
    if not ladder.scopes:
        say(Styled("T1 everywhere", "strong"), f"  no recorded agent change has reached {where}")
        say()
        say("Have your agent call `atlas hook claude-code`, and merge its work with a receipt.")
        return
    earned = sum(scope.tier is Tier.T2 for scope in ladder.scopes)
    say(
        Styled(f"{earned} of {counted(len(ladder.scopes), 'scope')} at T2", "strong"),
        f"  on {where}",
    )
    say()
    heading = ("scope", "tier", "changes", "proven", "clean", "reverts", "next")
    table([[Styled(word, "faint") for word in heading], *map(_row, ladder.scopes)])
    say()
    say("Proven changes have a passing receipt; clean ones were also neither edited nor reverted.")
    say("A tier is advice: nothing enforces it yet.")
    if any(scope.proven < scope.changes for scope in ladder.scopes):
        say("Run `atlas receipts` before you commit an agent's change, so that it counts.")


def _row(scope: Scope) -> list[Text]:
    tier = Styled(scope.tier, "good" if scope.tier is Tier.T2 else "strong")
    counts = (scope.changes, scope.proven, scope.clean, scope.reverts)
    case = scope.next.removeprefix(f"{scope.path} ").removeprefix("is ")
    return [scope.path, tier, *(f"{count:,}" for count in counts), case]
