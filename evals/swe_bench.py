"""Turn tasks in SWE-bench's format into its predictions file. It scores nothing.

    python -m evals.swe_bench TASKS --clones FOLDER --out predictions.jsonl [-- RUN OPTIONS]

TASKS is a JSON list or JSON Lines. FOLDER holds a clone of each repository, as OWNER/NAME or
OWNER__NAME. The agent gets the problem statement, and a repository whose history ends at the base
commit: no hint, no later commit and no web. The model is the user's `editor`. A task that is in
the predictions already is skipped, so a run that was cut short can be started again.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo
from atlasd.bench.copies import isolate, work_done
from evals.measure import ATLAS


@dataclass(frozen=True)
class Instance:
    """All that is read of a task."""

    instance_id: str
    repo: str
    base_commit: str
    problem_statement: str


def read_records(path: Path) -> list:
    """The values in a JSON list or in JSON Lines."""
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
        if text.startswith("["):
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {error}.", "Give JSON or JSON Lines.") from None


def read_tasks(path: Path) -> list[Instance]:
    """The tasks, each of which must have every field."""
    names, tasks = [field.name for field in fields(Instance)], []
    for number, record in enumerate(read_records(path), 1):
        if not isinstance(record, dict) or not all(isinstance(record.get(n), str) for n in names):
            raise UsageError(f"Task {number} lacks a field.", f"Each needs {', '.join(names)}.")
        if not re.fullmatch("[0-9a-f]{40,64}", record["base_commit"]):
            raise UsageError(f"Task {number} has no base commit.", "Give the commit's whole id.")
        tasks.append(Instance(*(record[name] for name in names)))
    return tasks


def check_out(task: Instance, clones: Path, folder: Path) -> Repo:
    """Make `folder` a repository that holds the base commit and nothing later."""
    places = (clones / task.repo, clones / task.repo.replace("/", "__"))
    if not (clone := next((place for place in places if place.is_dir()), None)):
        raise UsageError(f"There is no clone of {task.repo}.", f"Put one in {clones}.")
    return isolate(clone, task.base_commit, folder)


def predict(task: Instance, clones: Path, options: Sequence[str]) -> tuple[dict[str, str], str]:
    """A task's prediction, and how the run ended."""
    with tempfile.TemporaryDirectory(prefix="atlas-swe-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        copy = check_out(task, clones, folder)
        fixed = ("--permission-mode=bypass", "--disable-tool=web_fetch", "--no-commit", "--json")
        command, prompt = [ATLAS, "run", "-", *fixed, *options], task.problem_statement.encode()
        done = subprocess.run(command, cwd=folder, input=prompt, capture_output=True)
        events = [json.loads(line) for line in done.stdout.splitlines()]
        # An empty patch would count a model that was never reached as one that failed the task.
        if not any(event["type"] == "reply" for event in events):
            why = events[-1].get("reason", "") if events else done.stderr.decode(errors="replace")
            raise AtlasError(f"{task.instance_id} was not tried.", why.strip())
        patch = work_done(copy, task.base_commit)
    prediction = {
        "instance_id": task.instance_id,
        "model_name_or_path": f"atlas+{events[0]['model']}",
        "model_patch": patch.decode(errors="replace"),
    }
    return prediction, events[-1].get("status", "cut short")


def main(args: Sequence[str]) -> None:
    """Append a prediction for each task that has none."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    own = args.index("--") if "--" in args else len(args)
    given = parser.parse_args(args[:own])
    done = {each["instance_id"] for each in read_records(given.out)} if given.out.exists() else ()
    for task in read_tasks(given.tasks):
        if task.instance_id not in done:
            prediction, status = predict(task, given.clones, args[own + 1 :])
            with given.out.open("a", encoding="utf-8") as file:
                print(json.dumps(prediction), file=file)
            print(f"{task.instance_id}: {status}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except AtlasError as error:
        sys.exit(f"{error.cause}\n{error.fix}")
