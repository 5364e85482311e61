"""`atlas uninstall`."""

import os
from itertools import product

import click

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import examples
from atlasd.cli.output import say, warn
from atlasd.connect.agents import AGENTS
from atlasd.connect.planning import plan_removal
from atlasd.daemon import client
from atlasd.daemon.service import MANAGERS, unit_for
from atlasd.orchestrate.copies import all_copies
from atlasd.setup.git_hooks import Wiring, inspect_hooks, remove_hooks
from atlasd.setup.hook_script import KEPT_FOLDER


@click.command(epilog=examples("atlas uninstall"))
def command() -> None:
    """Take Atlas out of git's hooks and agents' settings, and stop the daemon.

    Your own hooks are put back. The ledger, the index and .atlas/ are kept.
    """
    repo = Repo.discover()
    removed = remove_hooks(repo)
    for path in removed:
        say(f"Took Atlas out of {os.path.relpath(path, repo.root)}.")
    if not removed:
        say("Atlas had installed no hook here.")
    _disconnect_agents(repo)
    if client.stop(repo):
        say("Stopped the daemon.")
    _say_what_stays(repo)


def _say_what_stays(repo: Repo) -> None:
    for hook in inspect_hooks(repo):
        if hook.wiring is Wiring.BY_HAND:
            say(f"{hook.path} is yours, and still calls Atlas: remove that line by hand.")
    if (kept := repo.common_dir / KEPT_FOLDER).exists():
        say(f"{kept} still holds a hook from before Atlas, as its place has changed since.")
    for unit in (unit_for(repo, manager) for manager in MANAGERS):
        if unit.path.exists():
            say(f"{unit.path} still starts the daemon. Run `{unit.disable}`, then delete it.")
    if copies := all_copies(repo):
        say(f"The work of {counted(len(copies), 'open task')} is kept: see `atlas task list`.")
    if repo.state_dir.exists():
        say(f"The ledger is kept in {repo.state_dir}. `atlas init` picks it up again.")


def _disconnect_agents(repo: Repo) -> None:
    for worktree, agent in product(map(Repo.discover, repo.worktrees()), AGENTS.values()):
        try:
            changes = plan_removal(worktree, agent)
        except UsageError as error:
            warn(f"{error.cause} Mend it, then run `atlas connect {agent.name} --undo`.")
            continue
        for change in changes:
            change.apply()
        if changes:
            say(f"Disconnected {agent.title} in {worktree.root}.")
