"""How Atlas starts itself: from a hook, as the daemon, or as the daemon's child."""

import sys


def atlas_command(*args: str) -> list[str]:
    """The command line that runs this very Atlas, whatever PATH, PYTHONPATH or the folder hold."""
    # -I also hides the user's site-packages, where an install outside a virtual environment may be.
    isolation = "-I" if sys.prefix != sys.base_prefix else "-EP"
    return [sys.executable, isolation, "-m", "atlasd", *args]
