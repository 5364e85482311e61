"""Reading the JSON files that a user hands to Polygraph."""

import json
from pathlib import Path
from typing import Any

from atlas_store.errors import UsageError

MAX_BYTES = 200_000_000


def read_document(file: Path, fix: str) -> Any:
    """The content of a JSON file. `fix` says how to get a good one."""
    try:
        with file.open("rb") as opened:
            is_large = file.stat().st_size > MAX_BYTES
            content = b"" if is_large else opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}.", fix) from None
    if is_large or len(content) > MAX_BYTES:
        raise UsageError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes.", fix)
    if not content.strip():
        raise UsageError(f"{file} is empty.", fix)
    try:
        return json.loads(content)
    except ValueError as error:
        raise UsageError(f"{file} is cut short or is not JSON: {error}.", fix) from None
    except RecursionError:
        raise UsageError(f"{file} is nested too deeply to be a report.", fix) from None
