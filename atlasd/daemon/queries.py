"""The questions that the daemon answers from its warm state.

A command asks with `client.ask`, and works the answer out itself when it gets none.
"""

from collections.abc import Callable
from typing import Any

QUERIES: dict[str, Callable[..., Any]] = {}
"""Each takes the request's arguments as keywords, on a thread of its own, and returns JSON."""
