"""The four agents: the names of their events and tools, and the shape of an answer to each."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from atlasd.hooks.agents import tools, transcripts
from atlasd.hooks.agents.event import Event


class Moment(Enum):
    """When an event is sent."""

    REQUEST = auto()
    BEFORE = auto()
    AFTER = auto()
    FAILED = auto()
    """After a tool that failed. A command that exits with an error may still have written."""
    THOUGHT = auto()
    END = auto()


class Dialect(NamedTuple):
    """How one agent speaks to a hook."""

    name: str
    title: str
    events: Mapping[str, Moment]
    tools: Mapping[str, tools.Reader]
    transcript: transcripts.Reader | None
    deny: Callable[[str], Event]
    tell: Callable[[str, str], Event]
    """Takes the event's name and text for the model."""
    go_on: Callable[[str], Event]
    """Has the model take one more request at the end of its turn."""
    hears_before: bool
    """Whether `tell` works before a tool. If not, the text waits for the tool's result."""
    no_objection: Mapping[Moment, Event] = {}
    """What to answer where silence is an error. Never `allow`, which may skip the user's prompt."""


def _deny(reason: str) -> Event:
    said = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}


def _tell(event: str, text: str) -> Event:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def _block(reason: str) -> Event:
    return {"decision": "block", "reason": reason}


_EVENTS = {
    "UserPromptSubmit": Moment.REQUEST,
    "PreToolUse": Moment.BEFORE,
    "PostToolUse": Moment.AFTER,
    "Stop": Moment.END,
}

CLAUDE_CODE = Dialect(
    "claude-code",
    "Claude Code",
    {**_EVENTS, "PostToolUseFailure": Moment.FAILED},
    {
        "Write": tools.write,
        "Edit": tools.edit,
        "MultiEdit": tools.edits,
        "NotebookEdit": tools.notebook,
        "Bash": tools.shell,
        "Read": tools.read,
    },
    transcripts.claude_code,
    _deny,
    _tell,
    _block,
    hears_before=True,
)
CODEX = Dialect(
    "codex",
    "Codex",
    _EVENTS,
    {"apply_patch": tools.patch, "Bash": tools.shell},
    transcripts.codex,
    _deny,
    _tell,
    _block,
    hears_before=True,
)
CURSOR = Dialect(
    "cursor",
    "Cursor",
    {
        "beforeSubmitPrompt": Moment.REQUEST,
        "preToolUse": Moment.BEFORE,
        "postToolUse": Moment.AFTER,
        "postToolUseFailure": Moment.FAILED,
        "afterAgentThought": Moment.THOUGHT,
        "stop": Moment.END,
    },
    {
        "Write": tools.write,
        "StrReplace": tools.edit,
        "Delete": tools.delete,
        "ApplyPatch": tools.patch,
        "Shell": tools.shell,
        "Read": tools.read,
    },
    None,
    lambda reason: {"permission": "deny", "user_message": reason, "agent_message": reason},
    lambda _, text: {"additional_context": text},
    lambda text: {"followup_message": text},
    hears_before=False,
    no_objection={Moment.BEFORE: {}, Moment.REQUEST: {"continue": True}},
)
GEMINI = Dialect(
    "gemini",
    "Gemini CLI",
    {
        "BeforeAgent": Moment.REQUEST,
        "BeforeTool": Moment.BEFORE,
        "AfterTool": Moment.AFTER,
        "AfterAgent": Moment.END,
    },
    {
        "write_file": tools.write,
        "replace": tools.edit,
        "run_shell_command": tools.shell,
        "read_file": tools.read,
    },
    transcripts.gemini,
    _block,
    _tell,
    _block,
    hears_before=False,
)

DIALECTS = {each.name: each for each in (CLAUDE_CODE, CODEX, CURSOR, GEMINI)}
