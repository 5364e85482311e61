"""From outcomes to a verdict. Nothing here reads a file or a clock.

`trusted` needs the threshold even if every mutant that was not run would survive, and `untrusted`
misses it even if every one would be caught. All that lies between is `inconclusive`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from atlas_store.words import counted
from atlas_verify.polygraph.outcomes import Baseline, Findings, Outcome, Status
from atlas_verify.polygraph.report import Excuse, Report, Result, Verdict
from atlas_verify.polygraph.scope import Plan, Skipped

OUT_OF_TIME = "The budget ran out."
INTERRUPTED = "The run was interrupted."
_AGAIN = "then run `atlas polygraph` again."


def judge(plan: Plan, findings: Findings, threshold: float) -> Report:
    """The report on a plan's mutants."""
    known = {outcome.mutant: outcome for outcome in findings.outcomes}
    why = INTERRUPTED if findings.interrupted else OUT_OF_TIME
    outcomes = [known.get(m) or Outcome(m, Status.NOT_RUN, reason=why) for m in plan.mutants]
    results = [Result.of(each, plan.sources[each.mutant.path]) for each in outcomes if each.viable]
    unviable = len(outcomes) - len(results)
    return replace(
        conclude(results, findings.baselines, threshold, plan.skipped, unviable),
        excused=tuple(Excuse(e.mutant.path, e.mutant.line, e.reason) for e in plan.excused),
        excluded=plan.excluded,
        cached=findings.cached,
        interrupted=findings.interrupted,
    )


def conclude(
    results: Iterable[Result],
    baselines: Sequence[Baseline],
    threshold: float,
    skipped: Sequence[Skipped] = (),
    unviable: int = 0,
) -> Report:
    """The report on results from anywhere."""
    mutants = tuple(sorted(results, key=lambda r: (r.path, r.line, r.start, r.end, r.replacement)))
    unusable = next((baseline for baseline in baselines if not baseline.usable), None)
    step: str | None
    if unusable:
        verdict, (reason, step) = Verdict.INCONCLUSIVE, fault_of(unusable)
    else:
        verdict, reason, step = _by_score(mutants, threshold, unviable)
    if skipped and verdict in (Verdict.TRUSTED, Verdict.EMPTY):
        verdict = Verdict.INCONCLUSIVE
        reason = f"{skipped[0].path} could not be mutated: {skipped[0].reason}"
        step = f"Mend that file or name it in `polygraph.exclude`, {_AGAIN}"
    return Report(
        verdict,
        reason.removesuffix("."),
        step,
        threshold,
        mutants,
        tuple(baselines),
        skipped=tuple(skipped),
        unviable=unviable,
    )


def fault_of(baseline: Baseline) -> tuple[str, str]:
    """Why a baseline is not usable, and what to do about it."""
    if baseline.problem:
        return baseline.problem, baseline.fix or f"Make the tests run, {_AGAIN}"
    if red := [test for test in baseline.red if test.reaches_change and not test.flaky]:
        others = f" and {len(red) - 1} more fail" if red[1:] else " fails"
        reason = f"{red[0].id}{others} with no mutant in place, and may reach the mutated code"
        return reason, baseline.fix or f"Make the tests pass, {_AGAIN}"
    where = "" if baseline.project == "." else f" in {baseline.project}"
    step = f"Add a test, or set the project's test command in .atlas/config.yaml, {_AGAIN}"
    return f"No test ran{where}", baseline.fix or step


def _by_score(
    mutants: Sequence[Result], threshold: float, unviable: int
) -> tuple[Verdict, str, str | None]:
    total = len(mutants)
    if not total and unviable:
        return Verdict.INCONCLUSIVE, "No mutant compiles", "Review these lines by hand."
    if not total:
        return Verdict.EMPTY, "There is nothing to mutate", None
    caught = sum(each.status.caught for each in mutants)
    missed = [each for each in mutants if each.status.missed]
    undecided = total - caught - len(missed)
    of_all = f"of {counted(total, 'mutant')}"
    rest = f"; {undecided:,} not run" if undecided else ""
    advice = f"{_advice(missed)}, {_AGAIN}" if missed else None
    if caught / total >= threshold:
        return Verdict.TRUSTED, f"The tests caught {caught:,} {of_all}{rest}", advice
    if (caught + undecided) / total < threshold:
        return Verdict.UNTRUSTED, f"{len(missed):,} {of_all} survived{rest}", advice
    reasons = Counter(each.reason for each in mutants if each.status is Status.NOT_RUN)
    why = reasons.most_common(1)[0][0] or "No reason is known."
    step = "Run it again. With the cache, it goes on from what is decided."
    if why == OUT_OF_TIME:
        step = "Pass a larger --budget. With the cache, a new run goes on from what is decided."
    elif why != INTERRUPTED:
        step = f"Mend that, {_AGAIN}"
    return Verdict.INCONCLUSIVE, f"{undecided:,} {of_all} not run. {why}", step


def _advice(missed: Sequence[Result]) -> str:
    first = missed[0]
    if first.status is Status.UNCOVERED:
        return f"Add a test that runs {first.path}:{first.line}"
    return first.hint or f"Add a test that notices the change to {first.path}:{first.line}"
