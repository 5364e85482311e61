"""The `atlas` group. A command's module is imported only when that command is called."""

import importlib
import os

import click

from atlasd import __version__
from atlasd.cli.boundary import guarded

COMMANDS = {
    "Start here": {
        "init": "Set Atlas up in this repository",
        "status": "Show what needs attention",
    },
    "Hand over a task": {
        "run": 'Let the agent do a task and verify it; also `atlas "PROMPT"`',
        "undo": "Take back what the agent changed, and keep your own edits",
        "session": "List, read, rewind and delete the agent's sessions",
        "models": "Show and try the models that the agent uses",
        "stats": "Add up the agent's runs and what they cost",
    },
    "Many agents": {
        "agents": "List, write and run subagents: alone, at once or in a debate",
        "task": "Run tasks in the background, each in a copy, and merge them",
        "goal": "Take turns until a check passes and a judge agrees",
        "flow": "Take a request from requirements to a reviewed change",
        "standards": "Keep the conventions that agents are given",
        "trace": "Show where time, tokens and money went",
        "lens": "Learn from your verdicts to break ties in `--best-of`",
    },
    "Find your way": {
        "search": "Find code by name or by what it does",
        "outline": "List what a file defines",
        "impact": "Show what calls a symbol, and which tests reach it",
        "related": "Show the files that tend to change with a file",
        "map": "Print a ranked map of the repository for an agent",
        "context": "Print what the agent would be told for a request",
        "graph": "Export the module graph, its cycles and unused symbols",
        "sync": "Bring the index up to date",
    },
    "Be wary": {
        "scars": "Show the functions where fixes and reverts gather",
        "sentinel": "Warn if a change undoes a colleague's recent work",
        "g": "Everyday git that knows the landmines, and checks a commit",
    },
    "Repeat an edit": {
        "compile": "Turn an edit that was made three times into a codemod",
        "do": "Run a codemod, or check that nothing matches it",
    },
    "Prove a change": {
        "polygraph": "Ask whether the tests would notice a bug in the change",
        "receipts": "Check the change and sign what was found",
        "review": "Address a pull request's threads, or review the change",
        "keys": "Manage the keys that sign and verify receipts",
    },
    "Know who wrote what": {
        "why": "Say who wrote a line, and why",
        "forget": "Remove the text of a session, and keep its attribution",
        "recall": "Verify again what a model wrote, and stage repairs",
        "trust": "Show what agents have earned on each path",
    },
    "Look back": {
        "report": "Write one HTML page about the repository, to send to a team",
        "logbook": "Keep a private record of your own work, with evidence",
        "coach": "Get a rare tip on how you work with agents",
    },
    "Watch the models": {
        "bench": "Measure models on tasks from this repository's history",
        "canary": "Notice when a model silently gets worse, and route around it",
    },
    "Work with other agents": {
        "connect": "Add Atlas to Claude Code, Codex, Cursor or Gemini CLI",
        "mcp": "Offer Atlas's queries as MCP tools, or try other servers",
        "share": "Exchange signed attribution and receipts with your team",
        "hook": "Record an event from an agent or from git",
    },
    "Run in the background": {
        "daemon": "Keep the index fresh and run the nightly jobs",
        "jobs": "List, run, follow or cancel jobs",
    },
    "Look after Atlas": {
        "config": "Show, check or change settings",
        "skills": "List, read, start or check the agent's skills",
        "approve": "Review what the repository's config would run or loosen",
        "doctor": "Check the set-up and say how to mend it",
        "ledger": "Move the ledger to another clone",
        "completion": "Print the completion script for your shell",
        "uninstall": "Take the hooks out of git and agents, and keep the ledger",
    },
}
"""Commands by what a user wants to do. Each has a module in `atlasd.cli.commands`."""

COMPLETION_VARIABLE = "_ATLAS_COMPLETE"
_NAMES = [name for group in COMMANDS.values() for name in group]


def completed(command: click.Command) -> click.Command:
    """Give a command what all have: a summary that is never cut short, and `--yes`.

    A script may pass that to any command, whether or not it has a question to ask.
    """
    command.short_help = command.get_short_help_str(limit=200)
    if not any("--yes" in param.opts for param in command.params):
        unneeded = click.Option(["--yes", "-y"], is_flag=True, hidden=True, expose_value=False)
        command.params.append(unneeded)
    for subcommand in getattr(command, "commands", {}).values():
        completed(subcommand)
    return command


class _Atlas(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _NAMES:
            return None
        module = importlib.import_module(f"atlasd.cli.commands.{cmd_name}")
        return completed(module.command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _NAMES and not args[0].startswith("-") and not ctx.resilient_parsing:
            # One unknown word is a mistyped command, and must never cost money.
            if len(args[0].split()) < 2:
                raise click.exceptions.NoSuchCommand(args[0], possibilities=_NAMES, ctx=ctx)
            args = ["run", *args]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _NAMES))
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in group.items()])


@click.group(
    cls=_Atlas,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Run `atlas COMMAND --help` for its options and an example.",
)
@click.version_option(__version__, message="atlas %(version)s")
@click.pass_context
def atlas(ctx: click.Context) -> None:
    """Memory and proof for a git repository.

    With no command, in a terminal, it opens the app.
    """
    if ctx.invoked_subcommand is not None:
        return
    if not (os.isatty(0) and os.isatty(1)) or os.environ.get("TERM") == "dumb":
        click.echo(ctx.get_help())
        return
    from atlas_store.repo import Repo

    repo = Repo.discover()

    from atlasd.tui.app import open_app

    ctx.exit(open_app(repo))


def run(args: list[str]) -> int:
    """Run a command line and return its exit code."""
    if COMPLETION_VARIABLE in os.environ:
        atlas.main(args, prog_name="atlas", complete_var=COMPLETION_VARIABLE)
    return guarded(lambda: _invoke(args))


def _invoke(args: list[str]) -> int:
    if args[:1] == ["help"]:
        args = [*args[1:], "--help"]
    # Not `atlas.main`, which turns a closed pipe into exit 1, the code of a failed check.
    try:
        with atlas.make_context("atlas", args) as ctx:
            atlas.invoke(ctx)
    except click.exceptions.Exit as done:
        return done.exit_code
    return 0
