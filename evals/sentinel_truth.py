"""Does the Sentinel find reversals, also hidden ones, and keep quiet otherwise?

The cases come from each repository's history:

- a revert: a commit that says "This reverts commit X", of another author's X of the 90 days before,
  made again with a neutral message;
- a mixed revert: the same, squashed with the real commits that follow it, five at most;
- a stale copy: an ordinary commit that also writes back one source file as it was before the last
  commit to it, which another author made in those 90 days and which changed more than layout;
- an ordinary commit: one of a seeded sample that do not call themselves reverts.

Usage: python -m evals.sentinel_truth REPOSITORY...
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from atlas_miners.sentinel import Subject, watch
from atlas_miners.syntax.languages import language_of
from atlas_store.repo import Repo
from evals.measure import scratch, timed

DAYS = 90
SAMPLE = 100
MIXED_WITH = 5

Case = tuple[str, Subject, str | None]
"""Its kind, the change, and the commit that must be named."""


def lines(repo: Repo, *args: str) -> list[str]:
    """Git's output."""
    return repo.git(*args).decode(errors="replace").splitlines()


def is_colleagues(subject: Subject, earlier: Subject) -> bool:
    """Whether another author made a plain commit within the window."""
    same = subject.name == earlier.name or subject.email == earlier.email
    return not same and len(earlier.parents) == 1 and subject.time - earlier.time < DAYS * 86400


def reverts(repo: Repo) -> Iterator[Case]:
    """Each real revert, alone and mixed."""
    for commit in lines(repo, "rev-list", "--no-merges", "--grep=This reverts commit", "HEAD"):
        named = re.search(r"reverts commit (\w{7,})", "\n".join(lines(repo, "log", "-1", commit)))
        undone = named and repo.find_commit(named[1])
        subject = replace(Subject.committed(repo, commit), is_revert=False)
        if not undone or not repo.is_ancestor(undone, commit):
            continue
        if is_colleagues(subject, Subject.committed(repo, undone)):
            yield "revert", subject, undone
            path = ("--ancestry-path", "--topo-order", "--reverse", f"{commit}..HEAD")
            if later := lines(repo, "rev-list", *path)[:MIXED_WITH]:
                yield "mixed revert", replace(subject, commit=later[-1]), undone


def with_stale_copy(subject: Subject, draw: random.Random, index: Path) -> Iterator[Case]:
    """The commit with one more file, if a colleague has changed one lately."""
    repo, parent = subject.repo, subject.parents[0]
    own = {file.path for file in subject.patch_from(parent)}
    recent = ("--format=", "--name-only", "--diff-filter=M", "-20", parent)
    paths = sorted({path for path in lines(repo, "log", *recent) if language_of(path)} - own)
    if not paths:
        return
    (last,) = lines(repo, "rev-list", "-1", parent, "--", path := draw.choice(paths))
    if not is_colleagues(subject, Subject.committed(repo, last)):
        return
    old, new = (repo.read_at(commit, path) for commit in (f"{last}^", last))
    if old and new and re.findall(rb"\w+", old) != re.findall(rb"\w+", new):
        env = {"GIT_INDEX_FILE": str(index)}
        repo.git("read-tree", str(subject.commit), env=env)
        repo.git(
            "update-index", "--index-info", stdin=repo.git("ls-tree", f"{last}^", path), env=env
        )
        yield "stale copy", replace(subject, commit=None, index_file=index), last


def cases(repo: Repo, index: Path) -> Iterator[Case]:
    """Every case of one repository."""
    yield from reverts(repo)
    draw = random.Random(0)
    plain = ("--no-merges", "--min-parents=1", "-i", "--invert-grep", "--grep=revert", "HEAD")
    commits = lines(repo, "rev-list", *plain)
    for commit in draw.sample(commits, min(SAMPLE, len(commits))):
        yield "ordinary", (subject := Subject.committed(repo, commit)), None
        yield from with_stale_copy(subject, draw, index)


def main() -> None:
    """Print the misses and the false alarms, then the share of each kind that was named."""
    total, named = Counter[str](), Counter[str]()
    with scratch() as folder:
        for number, source in enumerate(sys.argv[1:]):
            timed("git", "clone", "-qs", Path(source).resolve(), str(number), cwd=folder)
            for kind, subject, undone in cases(
                Repo.discover(folder / str(number)), folder / "index"
            ):
                found = {each.shipped.id for each in watch(subject, DAYS).findings}
                is_named = undone in found if undone else bool(found)
                total[kind] += 1
                named[kind] += is_named
                if is_named != bool(undone):
                    print(f"{source}: {kind} {(undone or str(subject.commit))[:10]}", flush=True)
    for kind, count in total.items():
        print(f"{kind}: {named[kind]} of {count} named ({named[kind] / count:.1%})")


if __name__ == "__main__":
    main()
