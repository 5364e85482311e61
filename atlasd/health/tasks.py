"""Tasks that wait for the user."""

from collections.abc import Iterator

from atlas_store.repo import Repo
from atlasd.health.finding import Finding, Status
from atlasd.orchestrate.tasks import list_tasks


def check_tasks(repo: Repo) -> Iterator[Finding]:
    """Every open task. One that will not go on by itself needs attention."""
    for task in list_tasks(repo):
        if task.request:
            detail = f"{task.id} waits for your answer: {task.request.title}"
        else:
            detail = f"{task.id} is {task.state}"
        if task.state in ("queued", "running", "paused", "in-use"):
            yield Finding("task", Status.OK, detail)
        else:
            yield Finding("task", Status.WARN, detail, f"Run `atlas task show {task.id}`.")
