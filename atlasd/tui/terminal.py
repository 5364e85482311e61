"""Lending the terminal to a command that asks questions, or opens an editor."""

import shlex
import signal
import subprocess
from contextlib import suppress
from typing import Any

from textual.app import App, SuspendNotSupported

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.launch import atlas_command
from atlasd.text import printable


def run_in_terminal(app: App[Any], repo: Repo, *args: str) -> int:
    """Run `atlas ARGS` as from the shell, wait for Enter, and return its exit code."""
    shown = printable(shlex.join(["atlas", *args]))
    try:
        with app.suspend():
            print(f"\n$ {shown}", flush=True)
            # Ctrl-C is then for the command, and not for the app.
            before = signal.signal(signal.SIGINT, lambda *_: None)
            code = subprocess.call(atlas_command(*args), cwd=repo.root)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            with suppress(EOFError, KeyboardInterrupt):
                input("\nPress Enter to go back. ")
            signal.signal(signal.SIGINT, before)
    except SuspendNotSupported:
        raise UsageError("There is no terminal to lend.", f"Run `{shown}` yourself.") from None
    return code
