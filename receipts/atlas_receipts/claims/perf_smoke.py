"""Do the commands of `perf.yaml` stay within their budgets?"""

from collections import Counter
from typing import Any

from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.words import counted
from atlas_verify.speed import Benchmark, Comparison, Pace, Race, race

_NAME = "perf_smoke"
_VERDICTS = {
    Pace.WITHIN: (Level.NOTE, "within"),
    Pace.OVER: (Level.ERROR, "over"),
    Pace.UNCLEAR: (Level.WARNING, "too noisy to tell from"),
}
_OUTCOMES = {
    Level.ERROR: (Status.FAIL, "over budget or broken"),
    Level.WARNING: (Status.SKIPPED, "could not be judged"),
    Level.NOTE: (Status.PASS, "within budget"),
}
"""By the gravest finding."""


def check(inquiry: Inquiry) -> Claim:
    """Fail if one is surely over its budget, and pass if all are surely within theirs."""
    configured = Benchmark.all_of(inquiry.config)
    benchmarks = [each for each in configured if each.concerns(inquiry.change)]
    if reason := _why_not(inquiry, configured, benchmarks):
        return Claim(_NAME, Status.SKIPPED, reason)
    repo, config, change = inquiry.repo, inquiry.config, inquiry.change
    runnable = [each for each in benchmarks if each.command]
    races = list(race(repo, config, change, runnable, inquiry.python, inquiry.progress))
    races += [Race(each, problem="it has no `command`") for each in benchmarks if not each.command]
    findings = tuple(map(_finding, races))
    levels = Counter(finding.level for finding in findings)
    level = next(each for each in Level if levels[each])
    status, words = _OUTCOMES[level]
    facts = {"benchmarks": [_facts(r.benchmark, r.comparison) for r in races if r.comparison]}
    reason = f"{levels[level]} of {counted(len(races), 'benchmark')} {words}"
    return Claim(_NAME, status, reason, findings, facts)


def _why_not(inquiry: Inquiry, configured: list[Benchmark], due: list[Benchmark]) -> str | None:
    if not configured:
        if any(each.key[0] == "benchmarks" for each in inquiry.config.withheld):
            return "the benchmarks in .atlas/perf.yaml wait for `atlas approve`"
        return ".atlas/perf.yaml names no benchmark"
    if not due:
        return "no benchmark is for the changed paths"
    return None if inquiry.change.base else "there is no base to compare with"


def _finding(ran: Race) -> Finding:
    name, found = ran.benchmark.name, ran.comparison
    if found is None:
        level = Level.ERROR if ran.broken_by_change else Level.WARNING
        return Finding(level, f"{name}: {ran.problem}", detail=ran.output)
    level, words = _VERDICTS[found.pace]
    (before, after), (low, high) = found.medians, found.interval
    return Finding(
        level,
        f"{name}: {found.slowdown:+.1f}%, {words} its budget of {found.budget_percent:g}% "
        f"({before:.3g} s to {after:.3g} s; noise {low:+.1f}% to {high:+.1f}% "
        f"in {len(found.pairs)} pairs)",
    )


def _facts(benchmark: Benchmark, found: Comparison) -> dict[str, Any]:
    return {
        "name": benchmark.name,
        "command": benchmark.command,
        "pace": found.pace,
        "budget_percent": found.budget_percent,
        "slowdown_percent": round(found.slowdown, 2),
        "interval_percent": [round(bound, 2) for bound in found.interval],
        "base_seconds": round(found.medians[0], 6),
        "change_seconds": round(found.medians[1], 6),
        "pairs": len(found.pairs),
    }
