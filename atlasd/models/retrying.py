"""When to ask again, and which models to leave alone for a while."""

import json
import random
import time
from contextlib import suppress
from pathlib import Path

from atlas_store.files import atlas_home, home_folder, write_atomically
from atlasd.models.binding import Binding
from atlasd.models.failure import AttemptError, Fault

COOL_DOWN_SECONDS = 60
LONGEST_COOL_DOWN_SECONDS = 3600
LONGEST_WAIT_SECONDS = 120
_SHORT_WAIT_SECONDS = 5
_ATTEMPTS = {Fault.BUSY: 6, Fault.UNREACHABLE: 2, Fault.UNUSABLE: 1, Fault.REJECTED: 1}
_FOLDER = "models/v1"


def pause_after(error: AttemptError, attempts: int, *, patient: bool) -> float | None:
    """The seconds to wait before the same model is asked again, or None to give it up.

    It is never less than the server asked for. Its spread keeps parallel runs out of step.
    A caller that has a fallback is not `patient`, and waits once and briefly.
    """
    if attempts >= _ATTEMPTS[error.fault] or (attempts > 1 and not patient):
        return None
    pause = 2.0 ** (attempts - 1) if error.retry_after is None else error.retry_after
    if pause > (LONGEST_WAIT_SECONDS if patient else _SHORT_WAIT_SECONDS):
        return None
    return pause * random.uniform(1, 1.25)


def cool_down(binding: Binding, error: AttemptError) -> None:
    """Have every process of this user try a failed model last, for a while."""
    if error.fault is not Fault.REJECTED:
        seconds = min(max(error.retry_after or 0, COOL_DOWN_SECONDS), LONGEST_COOL_DOWN_SECONDS)
        with suppress(OSError):
            home_folder(_FOLDER)
            write_atomically(_mark(binding), json.dumps({"until": time.time() + seconds}).encode())


def end_cool_down(binding: Binding) -> None:
    """The model has answered."""
    with suppress(OSError):
        _mark(binding).unlink()


def cooling_seconds(binding: Binding) -> float:
    """How much longer a model is tried last."""
    try:
        return max(float(json.loads(_mark(binding).read_bytes())["until"]) - time.time(), 0)
    except (OSError, ValueError, LookupError, TypeError):
        return 0


def _mark(binding: Binding) -> Path:
    return atlas_home() / _FOLDER / f"{binding.identity}.cooling"
