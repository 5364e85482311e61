"""Starting a task's worker: as a job of the daemon if that is up, and otherwise on its own."""

import subprocess
import threading
from pathlib import Path

from atlas_store.git import clean_environment
from atlas_store.repo import Repo
from atlasd.daemon.address import is_running
from atlasd.daemon.client import submit
from atlasd.daemon.submissions import TASK_WORKER
from atlasd.launch import atlas_command


def launch(repo: Repo, task: str, log: Path) -> None:
    """The worker gets this process's environment, with its keys, which is never stored."""
    if is_running(repo):
        submit(repo, [*TASK_WORKER, task], cwd=repo.root)
        return
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        worker = subprocess.Popen(
            atlas_command(*TASK_WORKER, task),
            cwd=repo.root,
            env=clean_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    # A caller that lives long, such as the app, must not gather zombies.
    threading.Thread(target=worker.wait, daemon=True).start()
