"""Which tasks the canary runs in a month. There is no I/O here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from atlasd.bench.tasks import Task
from atlasd.canary.records import Slice, digest

_MONTHS_OF_SERVICE = 3
"""Tasks leave a few at a time, so that the rest always have a past to be compared with."""
_TELLING = [{True, False}, {True}, set(), {False}]
"""What earlier attempts came to, the best first. A task that nothing solves can show no fall."""


def task_hash(task: Task) -> str:
    """A task whose statement or tests are altered is another task, with no past."""
    deciding = (task.test_command, task.fail_to_pass, task.pass_to_pass, task.setup)
    return digest([task.commit, task.base, task.statement, *deciding])


def choose(
    tasks: Mapping[str, Task],
    outcomes: Mapping[str, Sequence[bool]],
    last: Slice | None,
    night: str,
    size: int,
    *,
    may_rotate: bool = True,
) -> Slice:
    """The slice for a night. `tasks` and `outcomes` are by hash, and there is at least one task."""
    month, usual_lines = night[:7], median(task.lines for task in tasks.values())
    telling = {key: _TELLING.index(set(outcomes.get(key, ()))) for key in tasks}
    futile = {key for key in tasks if _TELLING[telling[key]] == {False}}
    serving = [key for key in last.tasks if key in tasks][-size:] if last else []
    is_due = last is not None and may_rotate and last.night[:7] != month
    first_out = sorted(serving, key=lambda key: key not in futile)
    leaving = first_out[: round(size / _MONTHS_OF_SERVICE)] if is_due else []
    chosen = [key for key in serving if key not in leaving]

    def rank(key: str) -> tuple[bool, bool, int, bool, int, str]:
        alike = Counter(tasks[each].cluster for each in chosen)[tasks[key].cluster]
        is_long = tasks[key].lines > usual_lines
        return key in futile, key in leaving, alike, is_long, telling[key], digest([month, key])

    while len(chosen) < min(size, len(tasks)):
        chosen.append(min(tasks.keys() - chosen, key=rank))
    return Slice(night if is_due or not last else last.night, tuple(chosen))
