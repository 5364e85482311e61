"""What the app says about itself."""

from rich.text import Text

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.tui import look
from atlasd.tui.blocks import Block
from atlasd.tui.completion import Offer

COMMANDS = {
    "help": ("", "Show the commands and the keys"),
    "model": ("[NAME]", "Talk to another role, or to PROVIDER/MODEL"),
    "roles": ("", "Show the model of each role"),
    "mode": ("[MODE]", "Choose what may happen unasked"),
    "goal": ("[TEXT]", "Work until it is reached; may end in --check COMMAND"),
    "add": ("PATH...", "Keep files in the agent's view"),
    "drop": ("[PATH...]", "Stop sending added files, by default all"),
    "context": ("[REQUEST]", "Show what the agent is told"),
    "diff": ("[PATH...]", "Show the uncommitted change"),
    "commit": ("[MESSAGE]", "Check and commit what is staged, or else all"),
    "undo": ("[--redo]", "Take back the agent's last turn"),
    "compact": ("", "Summarise the conversation to make room"),
    "sessions": ("[ID]", "Go on with an earlier session"),
    "new": ("", "Start a new session"),
    "good": ("", "Rate this session's change as good"),
    "bad": ("", "Rate this session's change as bad"),
    "copy": ("", "Copy the last reply"),
    "init": ("[OPTION...]", "Set Atlas up in this repository"),
    "quit": ("", "Leave"),
}
"""What each takes, and what it does."""

OFFERS = [Offer(f"/{name}", does, not takes) for name, (takes, does) in COMMANDS.items()]
MODES = {
    "manual": "Edits and commands need your approval",
    "accept-edits": "Edits need no approval, where the tier allows",
    "plan": "The agent reads and plans, and changes nothing",
    "bypass": "Nothing is asked, but tiers and the sandbox still hold",
}
_KEYS = {
    "Enter": "Send. During a turn, steer it",
    "Ctrl-J, or \\ Enter": "Start a new line",
    "↑ ↓": "Earlier messages, or the answers to a question",
    "@PATH": "Attach a file",
    "!COMMAND": "Run a command in your shell",
    "PgUp PgDn": "Scroll",
    "Ctrl-O": "Unfold or fold every tool call",
    "Tab": "Complete, or go to the log to unfold one call",
    "F1 F2 F3, or Ctrl-T": "Chat, Tasks, Repository",
    "Ctrl-C": "Cancel. A second one quits",
}
_STARTS = {
    "fix the failing test": "The agent edits, and your tests check the change",
    "explain @FILE": "@ attaches a file",
    "F3": "Trust, landmines, and who wrote a line",
    "/help": "Every command and key",
}


_WITHOUT_MODEL = {
    "F3": "Trust, landmines, codemods, and who wrote a line",
    "retry with backoff": "Any words search the code",
    "/diff, /commit": "Your change, checked against the landmines",
    "/help": "Every command and key",
}


def _rows(pairs: dict[str, str], width: int) -> list[Text]:
    return [look.line((key.ljust(width), look.ACCENT), (does, "")) for key, does in pairs.items()]


def welcome(repo: Repo, *, has_model: bool) -> Block:
    """The first thing in an empty log."""
    title = look.line((f"Atlas {__version__}", look.STRONG), (f" in {repo.root}", look.FAINT))
    return Block([title, Text(), *_rows(_STARTS if has_model else _WITHOUT_MODEL, 22)])


def manual() -> Block:
    """`/help`."""
    commands = {f"/{name} {takes}": does for name, (takes, does) in COMMANDS.items()}
    return Block([*_rows(commands, 23), Text(), *_rows(_KEYS, 23)])


def no_model(error: AtlasError) -> Block:
    """How to get one."""
    now = "/model PROVIDER/MODEL picks one until you quit."
    rows = [*look.lines(error.cause, look.WARN), *look.lines(error.fix), *look.lines(now)]
    return Block(rows, ("!", look.WARN))
