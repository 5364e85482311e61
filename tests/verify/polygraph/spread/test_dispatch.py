"""The cluster here is a thread. `test_cluster.py` has a real one."""

from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial

import pytest

from atlas_store.errors import AtlasError
from atlas_verify.cluster import Cluster
from atlas_verify.polygraph import Request, run_polygraph
from atlas_verify.polygraph.spread import dispatch


class Unanswering(Executor):
    def __init__(self, fate):
        self._fate = fate

    def submit(self, *_):
        self._fate(future := Future())
        return future


def on(executor, repository, slots=1, **options):
    decider = partial(dispatch.decide_on, Cluster(executor, lambda: slots))
    request = Request(use_cache=False)
    with executor:
        return run_polygraph(
            repository.repo, repository.config, request, decider=decider, **options
        )


def test_a_worker_tests_its_own_checkout_only_if_that_is_the_same(strict, tmp_path, monkeypatch):
    clone = strict.clone(tmp_path / "clone")
    monkeypatch.setenv("ATLAS_CHECKOUT", str(clone.root))
    assert on(ThreadPoolExecutor(1), strict).verdict == "trusted"
    clone.write({"expected.txt": "another test"})
    with pytest.raises(AtlasError, match=r"On worker .* does not hold the files"):
        on(ThreadPoolExecutor(1), strict)
    monkeypatch.setenv("ATLAS_CHECKOUT", str(tmp_path))
    with pytest.raises(AtlasError, match="is no checkout"):
        on(ThreadPoolExecutor(1), strict)


@pytest.mark.parametrize(
    ("fate", "reason"),
    [
        (lambda future: future.set_exception(MemoryError("all gone")), "MemoryError: all gone"),
        (lambda future: future.cancel() and future.set_running_or_notify_cancel(), "cancelled"),
        (lambda future: None, "The cluster has no worker"),
    ],
)
def test_a_batch_that_is_lost_is_not_run(strict, monkeypatch, fate, reason):
    monkeypatch.setattr(dispatch, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(dispatch, "_POLL_SECONDS", 0)
    report = on(Unanswering(fate), strict, slots=0)
    assert (report.verdict, {each.status for each in report.mutants}) == (
        "inconclusive",
        {"not_run"},
    )
    assert reason in report.reason


def test_ctrl_c_keeps_the_batches_that_have_come_back(strict):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    report = on(ThreadPoolExecutor(1), strict, progress=interrupt)
    assert report.interrupted
    assert "killed" in {each.status for each in report.mutants}
