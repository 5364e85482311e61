"""A real Dask scheduler and real workers, each a process on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from tests.builder import eventually

pytestmark = pytest.mark.slow
DASK = Path(sys.executable).with_name("dask")
# While the gate is shut, each run of the suite says whose it is and waits.
GATE = """\
import os, pathlib, time
gate = pathlib.Path({!r})
(gate / os.environ.get("WORKER", "here")).touch()
while (gate / "shut").exists():
    time.sleep(0.05)
"""


class Dask:
    def __init__(self, folder):
        self.processes = {}
        self._folder = folder
        file = folder / "scheduler.json"
        only_loopback = ("--port=0", "--dashboard-address=127.0.0.1:0")
        self._start("scheduler", "scheduler", *only_loopback, f"--scheduler-file={file}")
        eventually(lambda: file.exists() and file.read_text().endswith("}"), 180)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, name):
        options = ("--nthreads=1", "--dashboard-address=127.0.0.1:0")
        self._start(name, "worker", self.address, *options, f"--local-directory={self._folder}")

    def kill(self, name):
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes.pop(name).wait()

    def _start(self, name, *words):
        self.processes[name] = subprocess.Popen(
            [DASK, *words, "--host=127.0.0.1", "--no-dashboard"],
            cwd=self._folder,
            env={**os.environ, "WORKER": name},
            start_new_session=True,
        )


@pytest.fixture
def dask(tmp_path):
    cluster = Dask(tmp_path)
    yield cluster
    for name in list(cluster.processes):
        cluster.kill(name)


@pytest.fixture
def gate(shop, tmp_path):
    (folder := tmp_path / "gate").mkdir()
    settings = {"sandbox": {"write": [str(folder)], "variables": ["WORKER"]}}
    shop.commit({"conftest.py": GATE.format(str(folder))})
    shop.write({".git/atlas/config.yaml": json.dumps(settings)})
    return folder


def polygraph(shop, *options, code):
    return shop.atlas(
        "polygraph", "cart.py", "--json", "--no-cache", *options, code=code, timeout=300
    ).json


def outcomes(report):
    return report["reason"], [(each["diff"], each["status"]) for each in report["mutants"]]


def test_a_cluster_gives_the_verdicts_of_one_machine_though_a_worker_is_killed(shop, gate, dask):
    dask.add_worker("doomed")
    dask.add_worker("lasting")
    expected = outcomes(polygraph(shop, code=1))
    assert outcomes(polygraph(shop, "--scheduler", dask.address, code=1)) == expected
    for name in ("doomed", "lasting"):
        (gate / name).unlink(missing_ok=True)
    (gate / "shut").touch()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(polygraph, shop, "--scheduler", dask.address, code=1)
        try:
            [busy, *_] = eventually(
                lambda: [name for name in ("doomed", "lasting") if (gate / name).exists()], 180
            )
            dask.kill(busy)
        finally:
            (gate / "shut").unlink()
        assert outcomes(running.result()) == expected


def test_a_scheduler_that_dies_halfway_makes_the_run_inconclusive(shop, gate, dask):
    dask.add_worker("worker")
    (gate / "shut").touch()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(polygraph, shop, "--scheduler", dask.address, code=3)
        try:
            eventually((gate / "worker").exists, 180)
        finally:
            dask.kill("scheduler")
        assert {each["status"] for each in running.result()["mutants"]} == {"not_run"}


def test_an_address_at_which_no_scheduler_answers_is_named(shop):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        refused = shop.atlas("polygraph", "--scheduler", address, code=3)
    assert f"No Dask scheduler answers at {address}" in refused.err
    assert "cannot use the address" in shop.atlas("polygraph", "--scheduler=odd://", code=2).err
