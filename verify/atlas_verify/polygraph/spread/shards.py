"""One machine's share of a run, and the verdict on all the shares together."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.polygraph.checkout import default_change, fingerprint, may_be_output
from atlas_verify.polygraph.deciding import decide
from atlas_verify.polygraph.documents import read_document
from atlas_verify.polygraph.report import Report, Verdict
from atlas_verify.polygraph.request import Request, Settings
from atlas_verify.polygraph.scope import Plan, plan_mutants
from atlas_verify.polygraph.spread.baselines import reconcile, without_doubtful_kills
from atlas_verify.polygraph.verdict import conclude, judge
from atlas_verify.projects import load_projects

_FIX = "Name the files that `atlas polygraph --shard I/N --json` printed."
_SAME_EVERYWHERE = "Run every shard on the same commit, with the same Atlas, options and config."
_NAMED = 10


@dataclass(frozen=True)
class Shard:
    """The report on every `count`th mutant of a run, with what identifies that run."""

    index: int
    """From 1."""
    count: int
    tree: str
    """The fingerprint of the checkout."""
    plan: str
    """A digest of all shards' mutants, and of the settings that decide them."""
    report: Report

    def to_json(self) -> dict[str, Any]:
        """The document of `--json`: the report, and a `shard` that seals it."""
        header = {"index": self.index, "count": self.count, "tree": self.tree, "plan": self.plan}
        report = self.report.to_json()
        return {**report, "shard": {**header, "checksum": _digest([header, report])}}


def run_shard(
    repo: Repo,
    config: Config,
    request: Request,
    index: int,
    count: int,
    progress: Progress = silent,
) -> Shard:
    """Decide one share of the mutants. Neighbours go to different shards, to even out the cost."""
    began, tree = time.monotonic(), fingerprint(repo)
    if not (request.paths or request.base):
        request = replace(request, change=default_change(repo, may_be_output))
    settings, whole = Settings.of(config, request), plan_mutants(repo, config, request)
    plan = whole.only(whole.mutants[index - 1 :: count])
    report = judge(plan, decide(repo, config, request, plan, progress), settings.threshold)
    if fingerprint(repo) != tree:
        raise AtlasError("The working tree changed while the shard ran.", "Run the shard again.")
    report = replace(
        report,
        reason=f"Shard {index}/{count} alone: {report.reason}",
        next_step="For the verdict on the whole, give every shard's --json output to "
        "`atlas polygraph merge`.",
        seconds=round(time.monotonic() - began, 3),
    )
    return Shard(index, count, tree, _plan_digest(repo, config, settings, whole), report)


def merge_shards(files: Sequence[Path], repo: Repo | None) -> Report:
    """The report that one machine would have given. `repo` must hold what the shards tested."""
    shards = [_read(file) for file in files]
    _check_same_run(files, shards)
    if repo and fingerprint(repo) != shards[0].tree:
        raise UsageError(
            "The shards tested other files than this working tree holds.",
            "Check out what they tested, or run them again.",
        )
    reports = [shard.report for shard in shards]
    first, baselines = reports[0], reconcile(b for each in reports for b in each.baselines)
    results = without_doubtful_kills((m for each in reports for m in each.mutants), baselines)
    unviable = sum(each.unviable for each in reports)
    merged = replace(
        conclude(results, baselines, first.threshold, first.skipped, unviable),
        excused=first.excused,
        excluded=first.excluded,
        cached=sum(each.cached for each in reports),
        seconds=max(each.seconds for each in reports),
    )
    count = shards[0].count
    if missing := sorted({*range(1, count + 1)} - {shard.index for shard in shards}):
        named = ", ".join(f"{index}/{count}" for index in missing[:_NAMED])
        reason = f"No report was given for shard {named}{', ...' if missing[_NAMED:] else ''}"
        step = "Run what is missing, then merge all the shards."
        return replace(merged, verdict=Verdict.INCONCLUSIVE, reason=reason, next_step=step)
    return merged


def _read(file: Path) -> Shard:
    document = read_document(file, _FIX)
    if not isinstance(document, dict) or not isinstance(document.get("shard"), dict):
        raise UsageError(f"{file} is not the report of a shard.", _FIX)
    header = document.pop("shard")
    checksum = header.pop("checksum", None)
    if checksum != _digest([header, document]):
        raise UsageError(f"{file} was altered after its shard wrote it.", "Run that shard again.")
    try:
        return Shard(**header, report=Report.from_json(document))
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{file} was written by another version of Atlas: {error}."
        raise UsageError(cause, _SAME_EVERYWHERE) from None


def _check_same_run(files: Sequence[Path], shards: Sequence[Shard]) -> None:
    first, seen = shards[0], dict[int, Path]()
    for file, shard in zip(files, shards, strict=True):
        for differs, how in (
            (shard.count != first.count, f"are of {first.count} and of {shard.count} shards"),
            (shard.tree != first.tree, "tested different trees"),
            (shard.plan != first.plan, "differ in their mutants or settings"),
        ):
            if differs:
                raise UsageError(f"{files[0]} and {file} {how}.", _SAME_EVERYWHERE)
        if shard.index in seen:
            cause = f"{seen[shard.index]} and {file} are both shard {shard.index}/{shard.count}."
            raise UsageError(cause, "Name each shard once.")
        seen[shard.index] = file


def _plan_digest(repo: Repo, config: Config, settings: Settings, plan: Plan) -> str:
    mutants = [(m.path, m.start, m.end, m.replacement.hex()) for m in plan.mutants]
    commands = [(each.path, each.commands.get("test")) for each in load_projects(repo, config)]
    skipped = [asdict(each) for each in plan.skipped]
    return _digest([mutants, skipped, commands, settings.threshold, settings.timeout_factor])


def _digest(value: object) -> str:
    """The same after a tool such as jq has sorted the keys or written 1.0 as 1."""
    plain = json.loads(json.dumps(value), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
