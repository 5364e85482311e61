"""The script that the baseline run loads, to keep the arguments that the tests pass."""

from __future__ import annotations

import importlib
import os
import sys
import types
from typing import Any

_PACKAGE = "atlas_behavior_worker"
_recordings: list[Any] = []


def load_package() -> str:
    """Make this folder importable, under a name that is the same wherever pickles are read."""
    package = sys.modules.setdefault(_PACKAGE, types.ModuleType(_PACKAGE))
    package.__path__ = [os.path.dirname(os.path.realpath(__file__))]
    return _PACKAGE


def start(settings: Any, folder: str) -> None:
    """Get ready, before any test can patch what the recording needs."""
    _recordings.append(importlib.import_module(f"{load_package()}.recording").Recording(folder))


def called(path: str, line: int, frame: types.FrameType, test: str | None) -> None:
    """Hear that a function has been entered."""
    _recordings[-1].hear(path, line, frame, test)


def finish() -> None:
    """Write what was kept."""
    _recordings[-1].write()
