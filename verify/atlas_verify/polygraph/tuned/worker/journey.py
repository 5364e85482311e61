"""The worker's way through the test runner, which leaves a server at each point that it passes.

A trial is a fork of one of those servers. It goes on from there and stops nowhere else.
"""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import os
import random
import socket
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from . import trials
from .clock import Stopwatch
from .imports import Loader, Redirector
from .protocol import (
    BARE,
    COLLECTION,
    ORIGIN,
    WARM,
    Channel,
    Collected,
    Ended,
    Order,
    Planned,
    Ready,
    Setup,
)
from .server import Trial, serve
from .source import Source
from .suite import Suite
from .swap import Swapper, Swaps, UnswappableError
from .watch import Watch


def main(descriptor: int) -> None:
    """Run the worker, given the first point's socket. Those of the others arrive on it."""
    first = socket.socket(fileno=descriptor)
    ends = [first, *(socket.socket(fileno=each) for each in socket.recv_fds(first, 1, WARM)[1])]
    for end in ends:
        end.set_inheritable(False)
    channels = [Channel(end) for end in ends]
    _Journey(channels[BARE].receive(), channels).travel()


class _Journey:
    def __init__(self, setup: Setup, channels: list[Channel]) -> None:
        self._setup = setup
        self._ahead = dict(enumerate(channels))
        self._trial: Trial | None = None
        self._swapper: Swapper | None = None
        self._swaps: Swaps = []
        self._stale_probe: int | None = None
        self._sources: dict[str, Source] = {}
        self._chance = random.getstate()
        self._spent, self._stopwatch = time.process_time(), Stopwatch()
        unparsed, probes = {}, 0
        # Its own name, as the tests may run a Polygraph in their turn.
        hits_name = f"__polygraph_{os.urandom(4).hex()}__"
        for path, spans in setup.spans.items():
            try:
                source = Source(os.path.join(setup.root, path), spans, probes, hits_name)
                self._sources[path], probes = source, source.next_probe
            except (SyntaxError, ValueError, RecursionError) as error:
                unparsed[path] = str(error)
        self._runner = setup.runner
        if setup.runner == "pytest" and not importlib.util.find_spec("pytest"):
            self._runner = "missing"
        self._loader = Loader(setup.root, self._sources, lambda: self._stop_at(ORIGIN))
        self._watch = Watch(setup.root, setup.temp, self._loader, probes)
        sites = {path: [p.site for p in s.places] for path, s in self._sources.items()}
        ranges = {path: (s.loaded_probe, s.next_probe) for path, s in self._sources.items()}
        channels[BARE].send(Planned(sites, ranges, unparsed, self._runner))

    def travel(self) -> None:
        setup = self._setup
        sys.path.insert(0, os.getcwd())
        if setup.original != setup.root:
            Redirector(setup.original, setup.root).install()
        self._loader.install()
        self._watch.install()
        self._stop_at(BARE)
        try:
            if self._runner == "pytest":
                from . import pytest_suite

                pytest_suite.run(self, setup.root, setup.temp, setup.args)
            elif self._runner != "missing":
                from . import unittest_suite

                unittest_suite.run(self, setup.root, self._runner, setup.args)
        except BaseException:
            traceback.print_exc()
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        if self._trial:
            self._trial.exit(Ended("failed", COLLECTION, "The tests could not be collected."))
        os._exit(1)

    def wanted_files(self) -> list[str] | None:
        return self._trial.order.files if self._trial else None

    def wants_every_step(self) -> bool:
        return bool(self._trial and self._trial.order.plain)

    def reached_mutated_code(self) -> Callable[[], bool]:
        if self._trial and self._trial.order.observe:
            return self._watch.mark()
        return lambda: False

    def arrive(self, suite: Suite) -> None:
        self._stop_at(ORIGIN)
        early = self._watch.take(probed=False)
        if self._trial is None:
            self._swapper = Swapper(self._sources.values())
            self._stop_at(WARM, suite.fork_hazard())
        if self._trial is None:
            return
        trial, order = self._trial, self._trial.order
        run = trials.Run(trial, suite, self._watch, self._loader, self._setup.root)
        if order.observe:
            seconds = self._spent + self._stopwatch.read()
            trial.send(Collected(suite.tests, suite.broken, early.hits, [*early.runs], seconds))
            trial.exit(run.observe(early.opened))
        while True:
            trial.end((run.scout if order.scout else run.decide)(self._swaps, self._stale_probe))

    def _stop_at(self, point: int, hazard: str | None = None) -> None:
        """Leave a server here. This returns in the process that goes on, and in each trial."""
        if self._trial or point not in self._ahead:
            return
        channel = self._ahead.pop(point)
        self._watch.forking()
        # A fork seeds `random` afresh, which must not undo a seed that the project has set.
        seeded = None if random.getstate() == self._chance else random.getstate()
        self._spent += self._stopwatch.stop()
        refusal = None if point == BARE else hazard or _thread_hazard()
        if point != BARE:
            channel.send(Ready(refusal))
        goes_on = point < self._setup.last_point
        if refusal or (goes_on and os.fork() == 0):
            channel.socket.close()
            self._forked(seeded)
            return
        for later in self._ahead.values():
            later.socket.close()
        # Collecting garbage in a fork would copy every page that holds an old object.
        gc.freeze()
        self._trial = serve(channel, self._prepare)
        self._forked(seeded)
        if point != WARM:
            self._watch.take_hits()
            self._watch.rearm(probed=self._trial.order.observe)

    def _forked(self, seeded: tuple[Any, ...] | None) -> None:
        if seeded:
            random.setstate(seeded)
        else:
            self._chance = random.getstate()
        self._stopwatch = Stopwatch()
        self._watch.forked()

    def _prepare(self, order: Order) -> Ended | None:
        """Make ready what a trial needs, or say why there will be none."""
        self._swaps, self._stale_probe = [], None
        unprobed = {} if order.observe else self._sources
        self._loader.replaced = {path: source.plain_code for path, source in unprobed.items()}
        if self._swapper:
            self._swapper.set_probes(order.observe)
        if order.path is None:
            return None
        source = self._sources[order.path]
        place, replacement = source.places[order.span], order.replacement.encode("latin-1")
        mutated = source.content[: place.start] + replacement + source.content[place.end :]
        self._loader.replaced[order.path] = mutated
        try:
            if self._swapper:
                self._swaps = self._swapper.prepare(source, place, replacement)
                self._stale_probe = place.site.probe
            else:
                source.compiled(mutated)
        except UnswappableError:
            return Ended("unswappable", dirty=False)
        except (SyntaxError, ValueError) as error:
            return Ended("unviable", message=str(error), dirty=False)
        return None


def _thread_hazard() -> str | None:
    """A fork has none of its parent's other threads, and keeps for ever the locks they held."""
    threads = threading.active_count()
    if threads == 1 and _native_threads() > 1:
        # Some pools, such as that of OpenBLAS, stand down for a fork and start again when needed.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pid = os.fork()
        if pid == 0:
            os._exit(0)
        threads = _native_threads()
        os.waitpid(pid, 0)
    return "A thread is started on import." if threads > 1 else None


def _native_threads() -> int:
    try:
        return len(os.listdir("/proc/self/task"))
    except OSError:
        return 1
