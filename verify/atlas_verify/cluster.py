"""A Dask cluster as a `concurrent.futures.Executor`. Nothing else in Atlas knows of Dask."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from atlas_store.errors import AtlasError, UsageError, install_extra

_CONNECT_SECONDS = 10
_FORM = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."


@dataclass(frozen=True)
class Cluster:
    """Somewhere to run functions. One whose worker dies is run again, so it must be repeatable."""

    executor: Executor
    slots: Callable[[], int]
    """How many functions can run at once, as of now."""


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """The cluster of the scheduler at an address. What is unfinished at the end is cancelled."""
    client = _client(address)

    def slots() -> int:
        with suppress(OSError):
            if client.status == "running":
                return int(sum(client.nthreads().values()))
        return 0

    try:
        # Without `pure=False`, Dask would answer a repeated call from its memory.
        yield Cluster(client.get_executor(pure=False), slots)
    finally:
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


def is_repeat(ticket: str) -> bool:
    """On a worker: whether a function with this ticket began before, on one that has died."""
    import distributed

    begun: Any = distributed.Event(f"atlas-{ticket}")  # type: ignore[no-untyped-call]
    was_begun = bool(begun.is_set())
    begun.set()
    return was_begun


def _client(address: str) -> Any:
    if not address.strip():  # Dask would start a cluster of its own.
        raise UsageError("The scheduler's address is empty.", _FORM)
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "A cluster needs Dask, which is not installed beside Atlas.",
            install_extra("dask"),
        ) from None
    # Dask logs a lost connection as a traceback. Callers learn of it from their futures.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # Made in two steps, as one that fails to start must be closed, or it holds up the exit.
    client: Any = object.__new__(distributed.Client)
    try:
        client.__init__(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        client.close()
        raise UsageError(f"Dask cannot use the address {address}: {error}", _FORM) from None
    except OSError as error:
        cause = f"No Dask scheduler answers at {address}: {error.__cause__ or error}"
        raise AtlasError(cause, f"Check that it runs. {_FORM}") from None
    return client
