import subprocess
import sys
from pathlib import Path

import pytest

from atlas_verify.throwaway import throwaway_folder

pytestmark = pytest.mark.usefixtures("temporary_folder")


def test_the_folder_of_a_killed_run_is_removed_and_a_live_one_is_not():
    program = (
        "from atlas_verify.throwaway import throwaway_folder\n"
        "with throwaway_folder() as folder: print(folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as other:
        theirs = Path(other.stdout.readline().strip())
        with throwaway_folder():
            assert theirs.exists()
        other.kill()
    with throwaway_folder():
        assert not theirs.parent.exists()


def test_a_folder_whose_lock_is_out_of_sight_is_left_alone(temporary_folder):
    (outer := temporary_folder / "atlas-scratch-outer/files").mkdir(parents=True)
    with throwaway_folder():
        assert outer.exists()
