"""The result of one check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from atlas_store.errors import AtlasError, from_os_error


class Status(StrEnum):
    """How much a finding matters."""

    OK = "ok"
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class Finding:
    """What a check found. Unless all is well, it carries the fix."""

    name: str
    status: Status
    detail: str
    fix: str = ""


def attempt(name: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    """Run a check. One that cannot be made is a failure, and does not stop the others."""
    try:
        return list(check())
    except (AtlasError, OSError) as error:
        told = from_os_error(error) if isinstance(error, OSError) else error
        return [Finding(name, Status.FAIL, told.cause, told.fix)]


def once_each(findings: Iterable[Finding]) -> list[Finding]:
    """The findings, with a fault that stopped several checks told by the first alone."""
    found = list(findings)
    first = {each.detail: each for each in reversed(found) if each.status is Status.FAIL}
    return [each for each in found if first.get(each.detail, each) is each]
