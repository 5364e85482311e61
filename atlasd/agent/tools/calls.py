"""What the tools share: the cause of a change, and the bounds of an answer."""

from pathlib import Path

from atlas_miners.provenance.sessions import session_folder
from atlas_store.repo import Repo
from atlasd.agent.tool import Call
from atlasd.edits import Cause
from atlasd.edits.cause import new_id

MAX_ANSWER_CHARACTERS = 30_000
PLAN = {"type": "string", "description": "Only when careful mode asks for one."}


def cause_of(call: Call, tool: str) -> Cause:
    """Who is behind a call."""
    return Cause(
        tool,
        call.session,
        call.id or new_id(),
        call.step,
        call.model,
        call.fingerprint,
        plan=str(call.arguments.get("plan") or ""),
        reasoning=call.reasoning,
    )


def output_folder(repo: Repo, call: Call) -> Path:
    """Where the long outputs of a session are saved. They go when it is deleted or forgotten."""
    return session_folder(repo, "atlas", call.session) / "output"


def shortened(line: str, characters: int) -> str:
    """A line, cut if it is longer."""
    more = len(line) - characters
    return f"{line[:characters]} [{more:,} more characters]" if more > 0 else line
