"""The one error boundary. It tells an expected failure from an interruption from a bug."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

import click

from atlas_store.errors import AtlasError, Exit, from_os_error
from atlasd.text import printable

_CLOSED_PIPE = 128 + signal.SIGPIPE
"""What a shell reports for any program whose reader has gone."""


def guarded(command: Callable[[], int]) -> int:
    """Run a command. Whatever it raises becomes a message and an exit code."""
    # An ordinary `kill` gets the same clean-up as Ctrl-C. So does SIGIO, by which a job's child
    # process learns that its parent has died.
    for number in (signal.SIGTERM, signal.SIGIO):
        signal.signal(number, signal.default_int_handler)
    try:
        code = command()
        sys.stdout.flush()
    except click.ClickException as error:
        error.message = printable(error.message)  # type: ignore[misc]
        error.show()
        return Exit.USAGE
    except (click.Abort, KeyboardInterrupt):
        _tell("Interrupted.")
        return Exit.INTERRUPTED
    except BrokenPipeError:
        return _stop_writing()
    except AtlasError as error:
        return _report(error)
    except OSError as error:
        return _report(from_os_error(error))
    except Exception as error:
        from atlasd.crashes import as_bug

        return _report(as_bug(error))
    return code


def _report(error: AtlasError) -> int:
    _tell(f"Error: {error.cause}\n{error.fix}")
    return error.exit_code


def _tell(text: str) -> None:
    with suppress(OSError):
        click.echo(printable(text), err=True)


def _stop_writing() -> int:
    """Point stdout at nothing, or Python would complain when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return _CLOSED_PIPE
