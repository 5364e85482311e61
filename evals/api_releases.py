"""Does `api_surface` tell breaking releases from patch releases?

    python -m evals.api_releases OLD.tar.gz NEW.tar.gz [OLD.tar.gz NEW.tar.gz ...]

Each old source distribution is committed, and the new one is laid over the working tree. Every
break is printed, to be read against the project's changelog.
"""

import shutil
import sys
import tarfile
from pathlib import Path

from atlas_store.change import working_change
from atlas_store.repo import Repo
from evals.api_commits import examine
from evals.measure import scratch, timed


def unpack(archive: str, folder: Path) -> Path:
    """Unpack a source distribution, and return its one top folder."""
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return next(folder.iterdir())


def main(archives: list[str]) -> None:
    """Compare each pair of archives."""
    for old, new in zip(archives[::2], archives[1::2], strict=True):
        with scratch() as folder:
            before, after = unpack(old, folder / "old"), unpack(new, folder / "new")
            for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]):
                timed("git", "-c", "gc.auto=0", *command, cwd=before)
            shutil.move(before / ".git", after)
            repo = Repo.discover(after)
            examine(repo, working_change(repo), f"{before.name} to {after.name}")


if __name__ == "__main__":
    main(sys.argv[1:])
