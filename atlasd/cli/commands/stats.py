"""`atlas stats`."""

from collections import Counter
from datetime import datetime

import click

from atlas_store.repo import Repo
from atlas_store.words import counted, iso
from atlasd.agent.sessions.stats import Runs, runs_since
from atlasd.cli.curves_text import show_curves
from atlasd.cli.options import examples, json_option, since_option
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.cli.progress import showing_progress
from atlasd.codemods.curves import curves
from atlasd.models.spend import Spending, spending
from atlasd.models.usage import Usage
from atlasd.text import duration


@click.command(epilog=examples("atlas stats --since 7d"))
@since_option("Count only from then on.")
@json_option
def command(since: datetime | None, as_json: bool) -> None:
    """Add up the agent's runs, what the models cost, and whether work is getting cheaper."""
    repo, start = Repo.discover(), since.timestamp() if since else 0
    runs, spent = runs_since(repo, start), spending(repo, start)
    total = sum((each.usage for each in spent), Usage())
    with showing_progress() as progress:
        trend = curves(repo, start, progress)
    if as_json:
        models = [{**vars(each), "usage": each.usage.to_json()} for each in spent]
        work = {"agent": runs, "models": models, "usage": total.to_json()}
        print_json({"since": since and iso(start), **work, "curves": trend.to_json()})
        return
    _show_runs(runs)
    if spent:
        _show_spending(spent, total)
    show_curves(trend)


def _show_runs(runs: Runs) -> None:
    if not runs.runs:
        say('The agent has no run to count. Start one with `atlas run "PROMPT"`.')
        return
    sessions = counted(runs.sessions, "session")
    say(Styled(counted(runs.runs, "run"), "strong"), f" in {sessions}, {duration(runs.seconds)}")
    calls = f"{counted(runs.tool_calls, 'tool call')}, {runs.failed_calls:,} of which failed"
    table(
        [
            ("ended", _tally(runs.statuses)),
            ("changes", _tally(runs.verdicts) or "none"),
            ("work", f"{counted(runs.steps, 'step')}, {calls}"),
        ]
    )


def _show_spending(spent: list[Spending], total: Usage) -> None:
    say()
    say(Styled(counted(total.tokens, "token"), "strong"), f", {total.cost_text}")
    rows: list[tuple[str, ...]] = [("model", "role", "calls", "input", "cached", "output", "cost")]
    for each in spent:
        used = each.usage
        counts = (each.calls, used.input_tokens, used.cache_read_tokens, used.output_tokens)
        rows.append((each.model, each.role, *(f"{count:,}" for count in counts), used.cost_text))
    table(rows)


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
