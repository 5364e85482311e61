"""Setting up each Python process of an observed command. It is called by `sitecustomize`."""

from __future__ import annotations

import atexit
import builtins
import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any

from .journal import FOLDER, journal, plan

_REAL_PATHS = {os.path.realpath(os.path.join(plan["root"], path)): path for path in plan["lines"]}
_FILE_NAMES = {os.path.basename(path) for path in _REAL_PATHS}
_probed: set[str] = set()


def start() -> None:
    """Watch the imports to come, and then give way to any other `sitecustomize`."""
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    journal.open()
    vars(builtins)["__atlas_enter__"] = journal.enter
    _watch_imports()
    atexit.register(_tell_unprobed)
    if script := _watched(getattr(sys, "argv", [""])[0]):
        _trace_script(script)
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = ModuleType("sitecustomize")
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


def _watched(filename: str) -> str | None:
    is_namesake = os.path.basename(filename) in _FILE_NAMES
    return _REAL_PATHS.get(os.path.realpath(filename)) if is_namesake else None


def _watch_imports() -> None:
    usual = SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> CodeType | None:
        if not journal.is_child:
            _meet_runner(name)
        path = _watched(str(loader.path))
        if path is None:
            if name in plan["modules"]:
                journal.write(shadowed=plan["modules"][name], by=str(loader.path))
            return usual(loader, name)
        if type(loader).source_to_code is not SourceFileLoader.source_to_code:
            return usual(loader, name)  # A tool such as typeguard compiles it in its own way.
        from .probes import with_probes

        _note_probed(path)
        source = loader.get_data(loader.path)
        tree = with_probes(source, loader.path, path, plan["lines"][path], plan["functions"])
        # No bytecode is written, so a run that is not observed never meets a probe.
        return compile(tree, loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _note_probed(path: str) -> None:
    _probed.add(path)
    journal.write(loaded=path)


def _tell_unprobed() -> None:
    for module in list(sys.modules.values()):
        # Asking a lazy module for an attribute would load it.
        filename = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(filename, str) and (path := _watched(filename)) and path not in _probed:
            journal.write(loaded=path, unprobed=path)


def _meet_runner(module: str) -> None:
    if module == "_pytest":
        plugins = (os.environ.get("PYTEST_PLUGINS"), f"{__package__}.pytest_plugin")
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))
    elif module == "unittest.main":
        import_module(f"{__package__}.unittest_results").install()


def _trace_script(path: str) -> None:
    """A file that is run as a script passes through no loader, so it cannot be given probes."""

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if frame.f_globals is not script:
            return None
        if event == "line":
            journal.reach_now((path, frame.f_lineno))
        return trace

    script = vars(sys.modules["__main__"])
    _note_probed(path)
    sys.settrace(trace)
