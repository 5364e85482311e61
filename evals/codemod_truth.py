"""Shown three lines of a systematic commit, does Atlas finish it as its author did?

The cases are those of `evals.codemod_cases`. The examples are three different lines, drawn with the
commit as the seed, from as many files as possible. A site is right if it comes to read as in the
commit, a final `;` aside. A line is wrong if it is a site and reads otherwise, or if the author
left it alone: no label excuses a sound edit that the author missed, so precision is a lower bound.
It is given for the files that the commit touched, and for all. Imports are not scored. A rejected
case has recall 0. Commits whose id ends in an even digit are for tuning; the others are held out.

Usage: python -m evals.codemod_truth CASES.json tuning|held-out [--every N]
"""

import argparse
import json
import random
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from statistics import mean
from typing import Any

from atlas_miners.codemods.codemod import RejectedError
from atlas_miners.codemods.learning import edits_among, learn
from atlas_miners.codemods.revisions import worktree_revisions
from atlas_miners.codemods.sweep import FilePlan, Sources
from atlas_store import git
from atlas_store.config import load_config
from atlas_store.repo import Repo
from evals.codemod_cases import IMPORT, Site
from evals.measure import scratch

Case = dict[str, Any]


def examples_of(case: Case) -> list[Site]:
    """Three different lines."""
    sites = list({site[2].strip(): site for site in case["sites"]}.values())
    random.Random(case["commit"]).shuffle(sites)
    spread = list({site[0]: site for site in sites}.values())
    return [*spread, *(site for site in sites if site not in spread)][:3]


def run_case(case: Case, repo: Repo) -> tuple[Counter[str], str]:
    """The count of right and wrong lines, and the rule or why there is none."""
    repo.git("reset", "-q", "--hard", f"{case['commit']}^")
    shown = examples_of(case)
    for path, line, _, new in shown:
        lines = (repo.root / path).read_bytes().split(b"\n")
        lines[line - 1] = new.encode()
        (repo.root / path).write_bytes(b"\n".join(lines))
    edits = edits_among(worktree_revisions(repo, 1_000_000))
    sources = Sources(repo, load_config(repo))
    try:
        passed = learn("case", edits, sources, lambda *_: True, lambda _: ()).passed
    except RejectedError as error:
        return Counter(rejected=1), f"rejected: {error}"
    return sum(
        (_score(case, repo, plan, shown) for plan in passed.plans), Counter()
    ), passed.codemod.message


def _changes(before: list[str], after: list[str]) -> dict[int, list[str]]:
    """For each changed line, the lines that stand in its stretch afterwards."""
    opcodes = SequenceMatcher(None, before, after, False).get_opcodes()
    return {n + 1: after[c:d] for tag, a, b, c, d in opcodes if tag != "equal" for n in range(a, b)}


def _score(case: Case, repo: Repo, plan: FilePlan, shown: list[Site]) -> Counter[str]:
    before, ours = plan.before.split("\n"), plan.after.split("\n")
    theirs = repo.read_at(case["commit"], plan.path).decode(errors="replace").split("\n")
    wanted = {line: new for path, line, _, new in case["sites"] if path == plan.path}
    by_author, count = _changes(before, theirs), Counter[str]()
    for line, written in _changes(before, ours).items():
        if line in wanted:
            is_right = wanted[line].rstrip(";") in [each.rstrip(";") for each in written]
            is_shown = any(site[:2] == [plan.path, line] for site in shown)
            count["right" if is_right and not is_shown else "wrong"] += 1
        elif line not in by_author and not IMPORT.match(before[line - 1]):
            count["wrong" if by_author or wanted else "elsewhere"] += 1
    return count


def _clone(source: str, folder: Path) -> Repo:
    if not folder.exists():
        git.run(folder.parent, "clone", "-q", "--shared", "--no-checkout", source, str(folder))
    return Repo.discover(folder)


def _summary(label: str, results: list[tuple[Case, Counter[str]]]) -> None:
    recalls = [count["right"] / (len(case["sites"]) - 3) for case, count in results]
    compiled = [r for r, (_, count) in zip(recalls, results, strict=True) if not count["rejected"]]
    counts = [count for _, count in results if count["right"] + count["wrong"]]
    if counts:
        touched = mean(c["right"] / (c["right"] + c["wrong"]) for c in counts)
        overall = mean(c["right"] / c.total() for c in counts)
        print(
            f"{label}: {len(results)} commits, {len(compiled)} compiled; "
            f"recall {mean(recalls):.2f} ({mean(compiled):.2f} where compiled), "
            f"precision {touched:.2f} in the commit's files and {overall:.2f} in all"
        )


def main() -> None:
    """Score one half of the cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("half", choices=["tuning", "held-out"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth case")
    given = parser.parse_args()
    cases = json.loads(given.cases.read_text())
    cases = [c for c in cases if int(c["commit"][-1], 16) % 2 == (given.half == "held-out")]
    results, folders = [], {name: n for n, name in enumerate({case["repo"] for case in cases})}
    with scratch() as root:
        for case in cases[:: given.every]:
            count, said = run_case(case, _clone(case["repo"], root / str(folders[case["repo"]])))
            results.append((case, count))
            right = f"{count['right']} of {len(case['sites']) - 3} right"
            wrong = f"{count['wrong']}+{count['elsewhere']} wrong"
            print(f"{case['commit'][:8]} {case['edit'][:50]}: {right}, {wrong}. {said}", flush=True)
    for language in sorted({case["language"] for case, _ in results}):
        _summary(language, [each for each in results if each[0]["language"] == language])
    _summary(given.half, results)


if __name__ == "__main__":
    main()
