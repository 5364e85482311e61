"""The `atlas` program, and `python -m atlasd`."""

import atexit
import gc
import os
import sys

_OBJECTS_PER_COLLECTION = 50_000


def main() -> None:
    """Run the command that the arguments name, and exit with its code."""
    # Python would spend a tenth of a short command on scanning what was imported for garbage:
    # at every 700 new objects, and again at exit.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    args = sys.argv[1:]
    try:
        # A hook must start fast and must never exit 2, as click does on a wrong call.
        if args[:1] == ["hook"] and args[1:] and not {"-h", "--help"} & set(args):
            from atlasd.hooks import run_hook

            _leave_at_once(run_hook(args[1:]))

        if args[:1] == ["search"]:
            from atlasd.cli.quick_search import quick_search

            if (code := quick_search(args[1:])) is not None:
                sys.exit(code)

        from atlasd.cli.main import run

        sys.exit(run(args))
    except KeyboardInterrupt:
        sys.exit(130)


def _leave_at_once(code: int) -> None:
    """Exit without taking every module apart, for which an agent would wait at each tool call."""
    try:
        atexit._run_exitfuncs()
        sys.stdout.flush()
    finally:
        os._exit(code)


if __name__ == "__main__":
    main()
