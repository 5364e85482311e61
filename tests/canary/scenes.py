"""What the canary's tests share."""

from dataclasses import replace

from atlasd.bench.tasks import Task

TASK = Task("t", "c" * 40, "b" * 40, 0, "Fix it.", "commit", "src", "fix", 5, ".", "python")


def variants(count, task=TASK):
    """Tasks that differ only in name and statement."""
    return [replace(task, id=f"t{n}", statement=f"{task.statement} #{n}") for n in range(count)]
