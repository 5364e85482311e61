"""Polygraph's survivors, as a last request to an agent at the end of its turn."""

from collections.abc import Collection, Iterator

from atlas_store.config import load_config
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlas_verify.polygraph import Request, Result, Status, run_polygraph
from atlasd.hooks.agents.occasion import Occasion
from atlasd.text import printable

BUDGET_SECONDS = 60
_SHOWN = 8
_DIFF_LINES = 6
_LINE_CHARACTERS = 160


def survivors_in(occasion: Occasion, repo: Repo, paths: Collection[str]) -> str | None:
    """The mutants in these paths that no test notices, but for those that it was told of before."""
    config = load_config(repo)
    budget = min(BUDGET_SECONDS, config["polygraph"]["budget_seconds"])
    missed = {
        # Not by its line, which later edits move.
        f"{each.path} {list(_changed_lines(each))}": each
        for each in run_polygraph(repo, config, Request(budget=budget)).mutants
        if each.path in paths and each.status in (Status.SURVIVED, Status.UNCOVERED)
    }
    untold = occasion.untold(repo, missed)
    news = [each for key, each in missed.items() if key in untold]
    if not news:
        return None
    lines = [f"and the tests missed {counted(len(news), 'bug')}:"]
    for each in sorted(news, key=lambda each: each.status is Status.UNCOVERED)[:_SHOWN]:
        hint = each.hint if each.status is Status.SURVIVED else "No test runs this line"
        lines += ["", f"{each.path}:{each.line}  {hint}", *_changed_lines(each)]
    if more := news[_SHOWN:]:
        lines += ["", f"and {len(more):,} more, which `atlas polygraph` lists."]
    lines += ["", "Add tests that catch those that matter, or tell the user why none is needed."]
    return printable("\n".join(line[:_LINE_CHARACTERS] for line in lines))


def _changed_lines(result: Result) -> Iterator[str]:
    changed = [line for line in result.diff.split("\n")[2:] if line.startswith(("-", "+"))]
    return (line.rstrip() for line in changed[:_DIFF_LINES])
