"""`atlas init`."""

import os
import sys
from collections.abc import Sequence

import click

from atlas_miners.index import sync
from atlas_store.config import Layer, config_path, load_config
from atlas_store.config.editing import set_setting
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlas_verify.projects import Project, detect_projects, interpreter, load_projects
from atlasd.cli.first_look_text import show_first_look, show_next_steps
from atlasd.cli.options import confirm, examples, yes_option
from atlasd.cli.output import Styled, say, table, warn
from atlasd.cli.progress import showing_progress
from atlasd.connect.connections import connections
from atlasd.health.finding import Status
from atlasd.health.repository import check_project
from atlasd.models.embedding import embed_pending
from atlasd.setup.first_look import first_look
from atlasd.setup.git_hooks import Hook, Wiring, inspect_hooks, install_hooks
from atlasd.setup.project_config import write_project_config

_HOOKS_QUESTION = "Install git hooks that check commits and attach receipts? They only warn."
_RECEIPTS_QUESTION = (
    "Have the idle daemon run the tests and make a receipt after an agent's commit?"
)
_NO_ENVIRONMENT = "\n  If it lacks what the tests need, make a .venv or activate your environment."


@click.command(epilog=examples("atlas init", "atlas init --yes --no-hooks"))
@yes_option
@click.option("--no-hooks", is_flag=True, help="Leave git's hooks alone.")
@click.option(
    "--auto-receipts/--no-auto-receipts",
    default=None,
    help="Have the idle daemon make receipts for agents' commits.  [default: ask; no with --yes]",
)
def command(yes: bool, no_hooks: bool, auto_receipts: bool | None) -> None:
    """Set Atlas up in this repository.

    Finds the projects with their interpreters and commands, writes .atlas/config.yaml, offers the
    git hooks, builds the index and says what stands out. It is safe to run again: an existing
    config is kept.
    """
    repo = Repo.discover()
    load_config(repo)  # A mistake in it stops the command before anything is written.
    with_hooks = not no_hooks and (
        all(hook.wiring is not Wiring.ABSENT for hook in inspect_hooks(repo))
        or confirm(_HOOKS_QUESTION, yes=yes, default=True, flags="--yes, or --no-hooks")
    )
    is_first = not config_path(repo, Layer.REPO, "config").exists()
    if auto_receipts is None and is_first and not yes and sys.stdin.isatty():
        auto_receipts = confirm(_RECEIPTS_QUESTION, yes=False) or None
    open_ledger(repo).close()
    if auto_receipts is not None:
        set_setting(repo, Layer.LOCAL, ("receipts", "automatic"), str(auto_receipts).lower())
    written = write_project_config(repo, detect_projects(repo))
    hooks = install_hooks(repo) if with_hooks else []
    config = load_config(repo)
    with showing_progress() as progress:
        report = sync(repo, config, progress)
        for warning in embed_pending(repo, config, progress):
            warn(warning)
        look = first_look(repo, config, progress) if report.symbols else None

    indexed = f"{counted(report.files, 'file')} and {counted(report.symbols, 'symbol')} indexed"
    say(Styled("READY", "good"), f"  {indexed}")
    can_test = _show_projects(repo, load_projects(repo, config))
    say()
    wrote = "Wrote and approved .atlas/config.yaml. Commit it to share it."
    say(wrote if written else "Kept .atlas/config.yaml.")
    if config.withheld:
        waiting = counted(len(config.withheld), "setting")
        say(f"Left {waiting} in .atlas/ unapproved and without effect. Run `atlas approve`.")
    _show_hooks(repo, hooks)
    if config["receipts"]["automatic"]:
        say("Agents' commits get receipts while the daemon runs: `atlas daemon start`.")
    agents = connections(repo)
    if connected := [each.agent for each in agents if each.connected]:
        say(f"Connected agents: {', '.join(connected)}.")
    say()
    show_first_look(look)
    say()
    show_next_steps(repo, look, agents, can_test=can_test)


def _show_projects(repo: Repo, projects: Sequence[Project]) -> bool:
    """Show the main project, and name the rest. True if nothing is known to stop its tests."""
    if not projects:
        say("\nNo project was found, so there are no tests to run. Search and `why` need none.")
        return False
    main = min(projects, key=lambda each: ("test" not in each.commands, each.path.count("/")))
    say("\n", Styled(f"Project {main.path}", "strong"), f" ({main.language})")
    rows = list(main.commands.items())
    faults = [each for each in check_project(repo, main) if each.status is not Status.OK]
    python = interpreter(repo, main) if main.language == "python" and not faults else None
    if python:
        rows.insert(0, ("python", str(python).removeprefix(f"{repo.root}/")))
    table(rows)
    if python and not main.python and not (python.parent.parent / "pyvenv.cfg").exists():
        say("  ", Styled("That Python is in no virtual environment.", "warn"), _NO_ENVIRONMENT)
    for fault in faults:
        say("  ", Styled(f"{fault.detail.removesuffix('.')}.", "warn"), f"\n  {fault.fix}")
    if others := [each.path for each in projects if each is not main]:
        say(f"Other projects: {a_few(others)}. See `atlas config show projects`.")
    return "test" in main.commands and not faults


def _show_hooks(repo: Repo, hooks: Sequence[Hook]) -> None:
    if not hooks:
        say("Left git's hooks alone.")
    for hook in hooks:
        if hook.wiring is Wiring.NEEDS_A_LINE:
            say(Styled(f"The {hook.name} hook {hook.wiring}: ", "warn"), hook.advice)
        else:
            say(f"The {hook.name} hook is {hook.wiring}: {os.path.relpath(hook.path, repo.root)}")
