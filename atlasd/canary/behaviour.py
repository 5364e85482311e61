"""The figures of one attempt, from its events. There is no I/O here."""

import re
from collections.abc import Sequence

from atlasd.agent.events import ToolAnswered, Verdict, Verified
from atlasd.agent.toolbox import is_malformed
from atlasd.bench import tasks
from atlasd.bench.attempts import Attempt
from atlasd.models.asking import Reply

_EDITING = ("edit", "write")
_SHELL = ("bash", "job")
_LOOKING = ("read", "grep", "glob", "search", "map", "impact", "related", "summary")
_DECLINING = re.compile(r"\b(can ?not|can.t|won.t|unable to) (help|assist|comply)\b", re.IGNORECASE)


def figures_of(attempt: Attempt) -> dict[str, float]:
    """By the keys of `measures`. One that the attempt gave no occasion for is left out."""
    calls = [each for each in attempt.events if isinstance(each, ToolAnswered)]
    checks = [each.verdict for each in attempt.events if isinstance(each, Verified)]
    solved = attempt.verdict is tasks.Verdict.RESOLVED
    malformed = any(each.failed and is_malformed(each.text) for each in calls)
    # A new file can only be written whole.
    edits = [c for c in calls if c.name in _EDITING and c.changed and "--- /dev/null" not in c.diff]
    first_edit = next((at for at, each in enumerate(calls) if each.changed), None)
    reads = sum(each.name in _LOOKING for each in calls[:first_edit])
    figures = {
        "pass_rate": solved,
        "rewrites": _share(edits, ["write"]),
        "reads_before_edit": None if first_edit is None else reads,
        "looking": _share(calls, _LOOKING),
        "editing": _share(calls, _EDITING),
        "shell": _share(calls, _SHELL),
        "tokens_per_solve": attempt.tokens if solved else None,
        "failed_receipts": Verdict.FAILED in checks if set(checks) - {Verdict.UNCHECKED} else None,
        "refusals": any(_refuses(each) for each in attempt.replies) and not solved,
        "format_errors": malformed or any(_is_broken(each) for each in attempt.replies),
    }
    return {key: float(value) for key, value in figures.items() if value is not None}


def _share(calls: Sequence[ToolAnswered], names: Sequence[str]) -> float | None:
    return sum(each.name in names for each in calls) / len(calls) if calls else None


def _refuses(reply: Reply) -> bool:
    declines = not reply.message.calls and _DECLINING.search(reply.message.text)
    return reply.finish == "refusal" or bool(declines)


def _is_broken(reply: Reply) -> bool:
    is_empty = not (reply.message.calls or reply.message.text.strip())
    return reply.finish == "length" or (reply.finish == "stop" and is_empty)
