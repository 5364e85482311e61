"""A whole run: plan the mutants, decide them, judge the outcomes."""

import time
from collections.abc import Callable
from dataclasses import replace

from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.polygraph.deciding import decide
from atlas_verify.polygraph.measurements import keep_measurements
from atlas_verify.polygraph.outcomes import Findings
from atlas_verify.polygraph.report import Report
from atlas_verify.polygraph.request import Request, Settings
from atlas_verify.polygraph.scope import Plan, plan_mutants
from atlas_verify.polygraph.verdict import judge

Decider = Callable[[Repo, Config, Request, Plan, Progress], Findings]


def run_polygraph(
    repo: Repo,
    config: Config,
    request: Request,
    progress: Progress = silent,
    decider: Decider = decide,
) -> Report:
    """Ask whether the tests would notice a bug. Ctrl-C gives a report that is `interrupted`."""
    began = time.monotonic()
    plan = plan_mutants(repo, config, request)
    findings = decider(repo, config, request, plan, progress)
    report = judge(plan, findings, Settings.of(config, request).threshold)
    keep_measurements(repo, plan.sources, report, whole_files=bool(request.paths))
    return replace(report, seconds=round(time.monotonic() - began, 3))
