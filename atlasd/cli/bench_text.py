"""The benchmark, in words."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from atlas_store.words import counted
from atlasd.bench.leaderboard import Score, Standing
from atlasd.bench.tasks import ENOUGH_TASKS, Task, Verdict
from atlasd.cli.output import Styled, Text, say, table
from atlasd.models.usage import dollars

if TYPE_CHECKING:
    from atlasd.bench.advice import Advice
    from atlasd.bench.mining import Yield
    from atlasd.bench.running import Outcome, Plan

_TITLE_CHARACTERS = 60
_STYLES = {Verdict.RESOLVED: "good", Verdict.UNRESOLVED: "bad", Verdict.UNJUDGED: "warn"}


def show_yield(found: "Yield", has_setup: bool) -> None:
    """The tasks, and why the rest is none."""
    from atlasd.bench.candidates import Reason

    total, tasks = len(found.tasks) + len(found.rejected), found.tasks
    share = f" ({len(tasks) / total:.0%})" if total else ""
    verdict = Styled(counted(len(tasks), "task"), "good" if tasks else "warn")
    say(verdict, f" from {counted(total, 'merged change')}{share}")
    if tasks:
        say()
        table([(t.id, t.cluster, counted(len(t.fail_to_pass), "test"), _title(t)) for t in tasks])
    reasons = Counter(each.reason for each in found.rejected)
    latest = {each.reason: each for each in reversed(found.rejected)}
    if reasons:
        say()
        say("Rejected, with the latest of each kind:")
    for reason, count in reasons.most_common():
        say(f"  {count:>4,}  {reason}", Styled(f"  {latest[reason].commit[:12]}", "faint"))
        for line in latest[reason].detail.splitlines()[-3:]:
            say(Styled(f"          {line}", "faint"))
    say()
    if reasons[Reason.RED] and not has_setup:
        say("Old commits may need their own dependencies: `atlas bench mine --setup auto`.")
    if tasks:
        say("Measure a model with `atlas bench run`.")
    else:
        say("A task needs a change to both source and tests. `--since DATE` looks further back.")


def announce(plan: "Plan") -> None:
    """What a run is about to spend, on stderr."""
    from atlasd.models.prices import price_of

    before = f", of which {dollars(plan.charged)} is used" if plan.charged else ""
    limits = f"{dollars(plan.each)} an attempt, under a cap of {dollars(plan.cap)}{before}"
    most = Styled(f"at most {dollars(plan.at_most)}", "strong")
    say(f"{counted(len(plan.pairs), 'attempt')}, ", most, f": {limits}", err=True)
    for entrant, count in Counter(entrant for entrant, _ in plan.pairs).items():
        if not entrant.binding:
            terms = "runs outside the sandbox, and Atlas cannot stop it from spending more"
        elif price := price_of(entrant.binding):
            terms = f"${price.input:g} in and ${price.output:g} out for a million tokens"
        else:
            terms = "price unknown, so only agent.max_unpriced_tokens caps each attempt"
        say(f"  {entrant.name}: {counted(count, 'attempt')}; {terms}", err=True)


def show_outcome(outcome: "Outcome", left: int) -> None:
    """Each attempt, and how to go on."""
    results = outcome.results
    resolved = sum(each.verdict is Verdict.RESOLVED for each in results)
    known = [each.usd for each in results if each.usd is not None]
    cost = f"{'at least ' * (len(known) < len(results))}{dollars(sum(known))}"
    verdict = Styled(f"{resolved} of {counted(len(results), 'attempt')} resolved", "strong")
    say(verdict, f", {cost if known or not results else 'cost unknown'}")
    table([(r.task, r.entrant, Styled(r.verdict, _STYLES[r.verdict]), r.reason) for r in results])
    if outcome.is_capped and left:
        say(f"The cap leaves {counted(left, 'attempt')} undone. Raise --max-cost to go on.")
    elif left:
        say(f"Run the same command again for the {counted(left, 'attempt')} without a verdict.")
    else:
        say("Compare them with `atlas bench leaderboard`.")


def show_standings(rows: Sequence[Standing], by_cluster: bool) -> None:
    """The leaderboard."""
    names = ("resolved", "95% interval", "a solve")
    lines: list[Sequence[Text]] = [("entrant", *names, "cutoff", "after it", *names[1:], "")]
    for row in rows:
        doubt = Styled("possibly contaminated" * row.possibly_contaminated, "warn")
        after = (row.cutoff or "unknown", *_cells(row.after_cutoff), doubt)
        lines.append((Styled(row.entrant, "strong"), *_cells(row.all), *after))
        for name, score in row.clusters.items() if by_cluster else ():
            fresh = _cells(row.clusters_after_cutoff.get(name))
            lines.append((f"  {name}", *_cells(score), "", *fresh, ""))
    table(lines, indent="")
    if len({row.all.tasks for row in rows}) > 1:
        say("They did not all attempt the same tasks, so compare their rates with care.")
    if any(row.cutoff is None for row in rows):
        say("Give a model's cutoff under bench.cutoffs in config.yaml.")


def show_advice(advice: "Advice | None") -> None:
    """The recommendation, or what it takes."""
    if not advice:
        say(f"A recommendation needs a model with verdicts on {ENOUGH_TASKS} tasks, and a solve.")
        return
    doubt = ", possibly contaminated" if advice.possibly_contaminated else " after every cutoff"
    say(Styled("Recommended", "strong"), f" from {counted(advice.tasks, 'task')}{doubt}:")
    table(list(advice.bindings.items()))
    if advice.ladder[1:]:
        ladder = ", then ".join(advice.ladder)
        say(f"  Escalation: {ladder}. Between them they resolved {advice.ladder_rate:.0%}.")


def _cells(score: Score | None) -> tuple[str, str, str]:
    if not score:
        return "-", "", ""
    cost = "-" if score.cost_per_solve is None else dollars(score.cost_per_solve)
    share = f"{score.rate:.0%} ({round(score.resolved, 1):g}/{score.tasks})"
    return share, "{:.0%} to {:.0%}".format(*score.interval), cost


def _title(task: Task) -> str:
    return task.statement.partition("\n")[0][:_TITLE_CHARACTERS]
