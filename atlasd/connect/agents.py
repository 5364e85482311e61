"""Where each agent keeps its settings, and what Atlas's entries in them look like."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from atlas_store.files import atlas_home
from atlas_store.repo import Repo
from atlasd.hooks.agents import dialects
from atlasd.hooks.agents.dialects import Dialect, Moment
from atlasd.hooks.agents.handling import POLYGRAPH_FLAG, WITHIN_FLAG
from atlasd.launch import atlas_command

_HOOK_SECONDS = 30
_POLYGRAPH_SECONDS = 180
_TOOL_SECONDS = 1800
_TOOL_MOMENTS = (Moment.BEFORE, Moment.AFTER, Moment.FAILED)

Entry = dict[str, Any]


@dataclass(frozen=True)
class Agent:
    """Each has a folder of the same name in a project and in the user's home."""

    dialect: Dialect
    program: str
    folder: str
    hooks_file: str
    servers_file: str | None
    """None for Claude Code, which keeps a project's private servers in a file of the user's."""
    next_step: str
    home_variable: str | None = None
    user_hooks_file: str | None = None
    servers_key: str = "mcpServers"
    server_options: Mapping[str, Any] = field(default_factory=dict)
    server_args: tuple[str, ...] = ()
    timeout_units: int = 1
    """How many of its units make a second."""
    is_flat: bool = False
    """Whether a hook stands directly under its event, and not in a group."""
    hooks_preamble: Mapping[str, Any] = field(default_factory=dict)
    command_suffix: str = ""
    shares_hooks: bool = False
    """Whether in a linked worktree it takes the hooks from the main one."""

    @property
    def name(self) -> str:
        return self.dialect.name

    @property
    def title(self) -> str:
        return self.dialect.title

    @property
    def home(self) -> Path:
        """The folder of the user's own settings."""
        moved = os.environ.get(self.home_variable or "")
        if moved and self.home_variable != "GEMINI_CLI_HOME":
            return Path(moved).absolute()
        return Path(moved or Path.home()).absolute() / self.folder

    def hooks(self, *, polygraph: bool, within: Repo | None) -> dict[str, Entry]:
        """Atlas's entry for each event. `within` confines hooks of the user's to one repository."""
        entries = {}
        for event, moment in self.dialect.events.items():
            tests = polygraph and moment is Moment.END
            flags = [POLYGRAPH_FLAG] * tests + ([within_flag(within)] if within else [])
            command = shlex.join(atlas_command("hook", self.name, *flags)) + self.command_suffix
            timeout = (_POLYGRAPH_SECONDS if tests else _HOOK_SECONDS) * self.timeout_units
            hook: Entry = {"type": "command", "command": command, "timeout": timeout}
            matcher = {"matcher": self._matcher()} if moment in _TOOL_MOMENTS else {}
            entries[event] = {**matcher, **(hook if self.is_flat else {"hooks": [hook]})}
        return entries

    def server(self) -> Entry:
        """Atlas's MCP server."""
        program, *args = atlas_command("mcp", "serve", *self.server_args)
        # An agent may hand its servers only a few of its variables.
        env = {"env": {"ATLAS_HOME": str(atlas_home())}} if os.environ.get("ATLAS_HOME") else {}
        return {"command": program, "args": args, **env, **self.server_options}

    def _matcher(self) -> str:
        return "|".join(self.dialect.tools)


def within_flag(repo: Repo) -> str:
    """The argument that confines a hook to a repository, with all its worktrees."""
    return f"{WITHIN_FLAG}{repo.common_dir}"


def atlas_arguments(words: object, *subcommand: str) -> list[str] | None:
    """What follows the subcommand, if a command is no more than a call of it, by any Atlas."""
    if not isinstance(words, list) or not all(isinstance(each, str) for each in words):
        return None
    at = next((n + 1 for n, e in enumerate(words) if re.search(r"(^|/)atlasd?$", e)), 0)
    rest = words[at + len(subcommand) :]
    is_ours = at and tuple(words[at : at + len(subcommand)]) == subcommand
    return rest if is_ours and not {";", "&&", "|"} & set(words) else None


AGENTS = {
    agent.name: agent
    for agent in (
        Agent(
            dialects.CLAUDE_CODE,
            "claude",
            ".claude",
            "settings.local.json",
            None,
            "Start Claude Code again in this folder.",
            home_variable="CLAUDE_CONFIG_DIR",
            user_hooks_file="settings.json",
        ),
        Agent(
            dialects.CODEX,
            "codex",
            ".codex",
            "hooks.json",
            "config.toml",
            "Start Codex, trust this project, and trust the hooks under /hooks, or it skips them.",
            home_variable="CODEX_HOME",
            servers_key="mcp_servers",
            server_options={
                "startup_timeout_sec": _HOOK_SECONDS,
                "tool_timeout_sec": _TOOL_SECONDS,
            },
            shares_hooks=True,
        ),
        Agent(
            dialects.CURSOR,
            "cursor",
            ".cursor",
            "hooks.json",
            "mcp.json",
            "Open this folder in Cursor as a trusted workspace, and enable the MCP server.",
            server_options={"type": "stdio"},
            server_args=("--repo", "${workspaceFolder}"),
            is_flat=True,
            hooks_preamble={"version": 1},
        ),
        Agent(
            dialects.GEMINI,
            "gemini",
            ".gemini",
            "settings.json",
            "settings.json",
            "Start Gemini CLI again in this folder, and trust the folder.",
            home_variable="GEMINI_CLI_HOME",
            timeout_units=1000,
            # It denies the tool at any exit code above 1, such as the shell's for a missing Atlas.
            command_suffix=" || true",
        ),
    )
}
