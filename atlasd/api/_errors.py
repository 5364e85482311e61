"""The public errors, and the boundary at which Atlas's own become them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from atlas_store import errors


class AtlasError(Exception):
    """Something that Atlas could not do or check."""

    cause: str
    fix: str

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


class UsageError(AtlasError):
    """A wrong call or wrong config."""


@contextmanager
def translated() -> Iterator[None]:
    """Turn what the command line would report as an error into a public one."""
    try:
        yield
    except (errors.AtlasError, OSError) as fault:
        error = errors.from_os_error(fault) if isinstance(fault, OSError) else fault
        kind = UsageError if error.exit_code is errors.Exit.USAGE else AtlasError
        raise kind(error.cause, error.fix) from fault


def require(is_right: bool, name: str, value: object, wanted: str) -> None:
    """Refuse an argument, as click would refuse an option."""
    if not is_right:
        raise UsageError(f"`{name}` cannot be {value!r}.", f"Give {wanted}.")


def require_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Refuse an argument that is none of these."""
    require(value in choices, name, value, f"one of {', '.join(map(repr, choices))}")
