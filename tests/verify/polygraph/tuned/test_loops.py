"""The proof of an endless loop, in a process of its own, since it takes over the trace function."""

import sys

import pytest

from tests.builder import run

SCRIPT = """\
import itertools, os, random, signal, time
from atlas_verify.polygraph.tuned.worker import loops

class Timed:
    def __init__(self, timer=time.monotonic):
        self.n = 0
    def step(self):
        return self.n

counter = itertools.count()

def loop(n=0, rows=[], timed=Timed()):
    {}

def conclude(endless):
    print(endless, flush=True)
    os._exit(0)

signal.signal(signal.SIGVTALRM, lambda _, frame: loops.examine(frame, conclude))
signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
loop()
"""


@pytest.mark.parametrize(
    ("loop", "endless"),
    [
        ("while n < 1: n = len(rows)", True),
        ("while n < 2: n = 1 - n", True),
        ("while n < 1: n = timed.step()", True),
        ("while n < 10**12: n += 1", False),
        ("while timed.step() < 10**12: timed.n += 1", False),
        ("while time.monotonic() < 10**12: n = 0", False),
        ("while random.random() > 1e-12: n = 0", False),
        ("while next(counter) < 10**12: n = 0", False),
        ("for _ in itertools.repeat(0, 10**12): n = 0", False),
    ],
)
def test_only_a_loop_that_repeats_its_whole_state_is_endless(loop, endless, tmp_path):
    (tmp_path / "loop.py").write_text(SCRIPT.format(loop))
    assert run(sys.executable, "loop.py", cwd=tmp_path).out == f"{endless}\n"
