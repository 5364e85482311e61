"""What the verbs show alike."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from shutil import get_terminal_size

import click

from atlasd.cli.output import Styled

_LEAST_WIDTH = 30


def line_counts(added: int, removed: int) -> list[Styled]:
    """Two cells: `+3` and `-1`."""
    return [
        Styled(f"+{added:,}" if added else "", "added"),
        Styled(f"-{removed:,}" if removed else "", "removed"),
    ]


def one_line(name: str) -> str:
    """A file's name, which must not pass for a further line of the output."""
    return name.replace("\n", "\\n")


def against_upstream(upstream: str | None, *, gone: bool, to_push: int, to_pull: int) -> str:
    """How a branch stood to its upstream at the last fetch."""
    if upstream is None:
        return "no upstream"
    if gone:
        return f"{upstream} is gone"
    counts = ((to_push, "to push"), (to_pull, "to pull"))
    return ", ".join(f"{count:,} {what}" for count, what in counts if count) or "in step"


def fitted(text: str, used: int) -> str:
    """The text, cut to what is left of a terminal's line."""
    room = max(get_terminal_size().columns - used, _LEAST_WIDTH)
    return text[: room - 1] + "…" if len(text) > room and sys.stdout.isatty() else text


@contextmanager
def paged(lines: int) -> Iterator[None]:
    """Send what is printed to `$PAGER`, if it would not fit the terminal."""
    if not sys.stdout.isatty() or lines < get_terminal_size().lines:
        yield
        return
    context = click.get_current_context()
    context.color = True
    os.environ.setdefault("LESS", "FRX")  # As git does.
    with click.get_pager_file(color=True) as pager, redirect_stdout(pager):
        yield
