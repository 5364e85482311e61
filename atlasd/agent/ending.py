"""Why a run ended, in words for the user."""

from collections.abc import Sequence

from atlas_store.errors import AtlasError, from_os_error
from atlasd.agent.events import Stop
from atlasd.agent.loop import StoppedError
from atlasd.agent.tool import Outcome, arguments_of
from atlasd.crashes import as_bug
from atlasd.edits import Mode
from atlasd.models.asking import CancelledError
from atlasd.models.budget import Budget, OverBudgetError
from atlasd.models.messages import ToolCall

_FLAGS = {"steps": "--max-steps", "seconds": "--max-minutes", "usd": "--max-cost"}
_EDITING = ("write", "edit")
_SUBJECT_CHARACTERS = 80

Used = Sequence[tuple[ToolCall, Outcome]]


def ending_of(error: BaseException, budget: Budget, overdue: str = "") -> tuple[Stop, str]:
    """What an exception that ended the work means. `overdue` is that of the run's controls."""
    if isinstance(error, StoppedError):
        return error.stop, error.reason
    if isinstance(error, CancelledError | KeyboardInterrupt):
        try:
            budget.check_time()
        except OverBudgetError as late:
            return ending_of(late, budget)
        return (Stop.CAP, overdue) if overdue else (Stop.INTERRUPTED, "Interrupted.")
    if isinstance(error, OverBudgetError):
        return Stop.CAP, f"{error.cause} {_FLAGS.get(error.cap, '--max-tokens')} raises it."
    if isinstance(error, OSError):
        error = from_os_error(error)
    assert isinstance(error, Exception)
    told = error if isinstance(error, AtlasError) else as_bug(error)
    return Stop.ERROR, f"{told.cause} {told.fix}"


def refusals(used: Used) -> list[str]:
    """Each call that lacked permission, as its tool and its first argument."""
    refused = (wish for wish, outcome in used if outcome.refused)
    named = (f"{wish.name} {next(iter(arguments_of(wish).values()), '')}" for wish in refused)
    return list(dict.fromkeys(" ".join(each.split())[:_SUBJECT_CHARACTERS] for each in named))


def standing_refusal(used: Used, mode: Mode) -> str | None:
    """The refusal that kept the work from being done, whatever the model says of it.

    One that an edit followed was got round. So was that of a command, where there are edits to
    verify. In plan mode the plan is the work.
    """
    has_changes = any(outcome.changed for _, outcome in used)
    for wish, outcome in reversed(used) if mode is not Mode.PLAN else ():
        if outcome.changed:
            break
        if outcome.refused and (wish.name in _EDITING or not has_changes):
            return outcome.text
    return None


def every_edit_failed(used: Used) -> bool:
    """Whether the model tried to change a file and none changed, whatever it says of that."""
    tried = any(o.failed and not o.refused for wish, o in used if wish.name in _EDITING)
    return tried and not any(outcome.changed for _, outcome in used)
