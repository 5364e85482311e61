"""A task as an instance in SWE-bench's format."""

import json
from datetime import UTC, datetime

from atlas_miners.forge import remotes
from atlas_store.repo import Repo
from atlasd.bench.copies import is_deciding, is_solving, patch_between
from atlasd.bench.tasks import Task


def instance_of(repo: Repo, task: Task) -> dict[str, str]:
    """SWE-bench's fields, whose lists of tests are JSON in a string, and two of Atlas's."""
    name = next((path for _, path in remotes(repo)), f"local/{repo.root.name}")
    patch, test_patch = (
        patch_between(repo, (task.base, task.commit), wanted).decode(errors="replace")
        for wanted in (is_solving, is_deciding)
    )
    return {
        "instance_id": f"{name.replace('/', '__')}-{task.id}",
        "repo": name,
        "base_commit": task.base,
        "patch": patch,
        "test_patch": test_patch,
        "problem_statement": task.statement,
        "hints_text": "",
        "created_at": datetime.fromtimestamp(task.written_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "version": "",
        "FAIL_TO_PASS": json.dumps(task.fail_to_pass),
        "PASS_TO_PASS": json.dumps(task.pass_to_pass),
        "environment_setup_commit": task.commit,
        "setup_command": task.setup,
        "test_command": task.test_command,
    }
