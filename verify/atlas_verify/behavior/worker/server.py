"""One version of the project, which describes and calls its functions when Atlas asks.

Each request is a line of JSON. It is answered by any number of lines and then an empty one.
Calls run in a fork, so that neither a hang nor a crash nor any state outlives its request.
"""

from __future__ import annotations

import fcntl
import importlib
import inspect
import json
import os
import signal
import sys
import time
import warnings
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from .guard import EffectError, Guard
from .performing import Performance
from .shapes import Shapes
from .terms import RECEIVER, Term, call, from_json, look_up

_IMPORT_SECONDS = 30
_BATCH_SECONDS = 5
_FAR_DESCRIPTOR = 211
"""A small number that is drawn for a descriptor must not be the line to Atlas."""
_WAITING = 10
"""A call may last this many times its CPU limit, since the machine may be busy."""
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


class UnreachableError(Exception):
    """Why a function cannot be called."""


def serve() -> None:
    """Answer until Atlas closes the pipe. The project's code gets none of the standard streams."""
    given, taken = (fcntl.fcntl(each, fcntl.F_DUPFD, _FAR_DESCRIPTOR) for each in (0, 1))
    with open(given, "rb") as requests, open(taken, "wb") as answers:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(nowhere, descriptor)
        server = _Server(answers, **json.loads(requests.readline()))
        for line in requests:
            action, arguments = json.loads(line)
            getattr(server, action)(**arguments)
            answers.write(b"\n")
            answers.flush()


class _Server:
    def __init__(self, answers: Any, root: str, search_path: list[str], confined: bool) -> None:
        self._answers = answers
        self._root = root
        self._confined = confined
        self._guard = Guard(root)
        self._shapes = Shapes(root)
        self._files: dict[str, str] = {}
        self._pickles: dict[str, str] = {}
        sys.path[:0] = search_path
        sys.argv[1:] = []
        sys.dont_write_bytecode = True
        warnings.simplefilter("ignore")

    def describe(self, path: str, qualname: str, is_setter: bool, alias: str | None) -> None:
        """Answer with a function's signature. `alias` is its module's name in the new version."""
        try:
            module = self._import(path)
            sys.modules.setdefault(alias or module.__name__, module)
            self._answer(self._description(alias or module.__name__, qualname, is_setter))
        except UnreachableError as error:
            self._answer({"problem": str(error)})
        except Exception as error:
            self._answer({"problem": f"its signature cannot be read: {error!r:.200}"})

    def prepare(self, pickles: dict[str, str], modules: list[str], files: dict[str, str]) -> None:
        """Take what the next scripts need. What is imported now is not imported in each fork."""
        self._pickles = pickles
        self._files = {os.path.join(self._root, own): path for own, path in files.items()}
        for name in modules:
            with suppress(UnreachableError):
                self._load(name)

    def perform(self, scripts: list[Any], seconds: float) -> None:
        """Answer with each script's outcome, until time is up or one ends the process."""
        if child := os.fork():
            status = os.waitpid(child, 0)[1]
            if status:
                timed_out = -os.waitstatus_to_exitcode(status) in (signal.SIGPROF, signal.SIGALRM)
                self._answer({"ending": "endless" if timed_out else "died"})
            return
        try:
            self._perform_all(scripts, seconds)
            os._exit(0)
        finally:
            os._exit(1)

    def _perform_all(self, scripts: list[Any], seconds: float) -> None:
        # Left to the kernel, these signals also end a call that never returns from C.
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        deadline = time.monotonic() + _BATCH_SECONDS
        for script in takewhile(lambda _: time.monotonic() < deadline, scripts):
            _limit(seconds)
            performance = Performance(self._root, self._guard, self._pickles)
            outcome = performance.run(from_json(script), self._files)
            _limit(0)
            self._answer(outcome)

    def _answer(self, answer: Any) -> None:
        self._answers.write(json.dumps(answer).encode() + b"\n")
        self._answers.flush()

    def _import(self, path: str) -> ModuleType:
        file = Path(self._root, path)
        module = self._load(_module_name(file, self._root))
        if Path(getattr(module, "__file__", None) or "").resolve() != file.resolve():
            raise UnreachableError(f"`import {module.__name__}` gives another file than this one")
        return module

    def _load(self, name: str) -> ModuleType:
        """Without a sandbox, a script that does its work when it is imported is stopped."""
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_IMPORT_SECONDS)
        try:
            with self._guard.stopping_effects(not self._confined):
                return importlib.import_module(name)
        except BaseException as error:
            cause = str(error) if isinstance(error, EffectError) else repr(error)[:200]
            raise UnreachableError(f"its module cannot be imported: {cause}") from None
        finally:
            signal.alarm(0)

    def _description(self, module: str, qualname: str, is_setter: bool) -> dict[str, Any]:
        holder, _, name = qualname.rpartition(".")
        owner, owner_name = look_up(f"{module}:{holder}"), Term("name", f"{module}:{holder}")
        if holder and name.startswith("__") and not name.endswith("__"):
            name = f"_{owner.__name__.lstrip('_')}{name}"
        member, shapes = inspect.getattr_static(owner, name), self._shapes
        if inspect.iscoroutinefunction(member) or inspect.isasyncgenfunction(member):
            importlib.import_module(".event_loop", __package__)  # Or each fork would have to.
        if not holder or (
            isinstance(member, (classmethod, staticmethod)) and name not in _CONSTRUCTORS
        ):
            function = getattr(owner, name)
            if not inspect.isroutine(inspect.unwrap(function)):
                raise UnreachableError(f"its decorator turns it into a {type(function).__name__}")
            callee = Term("name", f"{module}:{holder}{'.' * bool(holder)}{name}")
            return {"module": module, "signature": shapes.signature(function, callee)}
        constructor = call(owner_name)
        with suppress(ValueError):  # One that is inherited from C has no signature.
            constructor = shapes.signature(owner, owner_name)
        found = {"module": module, "methods": shapes.methods(owner, RECEIVER)}
        if name in _CONSTRUCTORS:
            return {**found, "signature": constructor}
        signature = attribute = Term("attribute", name, (RECEIVER,))
        if is_setter:
            signature = shapes.signature(member.fset, Term("setter", name, (RECEIVER,)), skip=1)
        elif callable(member):
            signature = shapes.signature(member, attribute, skip=1)
        return {**found, "signature": signature, "constructor": constructor}


def _module_name(file: Path, root: str) -> str:
    """Its name from the nearest folder on `sys.path`, which gains its package's if need be."""
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    entries = {Path(entry).resolve() for entry in sys.path}
    inside = [folder for folder in (top, *top.parents) if folder.is_relative_to(root)]
    home = next((folder for folder in inside if folder in entries), top)
    if home not in entries:
        sys.path.insert(0, str(home))
    sys.path += [] if os.getcwd() in sys.path else [os.getcwd()]
    return ".".join(file.relative_to(home).with_suffix("").parts).removesuffix(".__init__")


def _limit(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * _WAITING)


def _give_up(*_: object) -> None:
    raise TimeoutError(f"not done after {_IMPORT_SECONDS} s")
