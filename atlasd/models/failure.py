"""Why one attempt at a call gave no answer, which decides what is tried next."""

from enum import Enum, auto

from atlasd.models.asking import ModelError


class Fault(Enum):
    """The kinds of failure."""

    BUSY = auto()
    """A rate limit, a server's error or a cut stream. Waiting helps."""
    UNREACHABLE = auto()
    """No connection, or silence. Waiting seldom helps."""
    UNUSABLE = auto()
    """A wrong key or name, or no credit. Every call will fail."""
    REJECTED = auto()
    """This request is at fault, and the model is not."""


class AttemptError(ModelError):
    """One attempt failed. Its words hold no key."""

    def __init__(
        self, cause: str, fix: str, fault: Fault = Fault.BUSY, retry_after: float | None = None
    ) -> None:
        super().__init__(cause, fix)
        self.fault = fault
        self.retry_after = retry_after
        """The seconds that the server asked for."""
