"""The options and habits that commands share."""

import sys

import click

from atlas_store.config import Base, Config, load_config
from atlas_store.config.keys import format_key
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.cli.output import warn

_KEYS_NAMED = 3

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Answer yes to every question.")
unneeded_yes_option = click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
"""For a command that changes things and asks nothing: a script that passes `--yes` still works."""
base_option = click.option(
    "--base",
    metavar="REV",
    help="Where the change starts.  [default: HEAD, or HEAD~1 if the tree is clean]",
)
python_option = click.option(
    "--python", metavar="PATH", help="The interpreter that runs the project's tests."
)


def examples(*lines: str) -> str:
    """The epilog of a command's help."""
    heading = "Examples" if len(lines) > 1 else "Example"
    return f"\b\n{heading}:\n" + "\n".join(f"  {line}" for line in lines)


def repo_if_any() -> Repo | None:
    """The present worktree, for a command that also works outside one."""
    try:
        return Repo.discover()
    except UsageError:
        return None


def config_for(repo: Repo, *sections: str, base: Base | None = None) -> Config:
    """The config, with a warning if the sections that a command reads wait for approval."""
    config = load_config(repo, base)
    waiting = [format_key(each.key) for each in config.withheld if each.key[0] in sections]
    if waiting:
        more = f" and {len(waiting) - _KEYS_NAMED} more" if len(waiting) > _KEYS_NAMED else ""
        warn(
            f"ignoring {', '.join(waiting[:_KEYS_NAMED])}{more} from .atlas/, which you have not "
            "approved. Review with `atlas approve`."
        )
    return config


def confirm(question: str, *, yes: bool, default: bool = False, flags: str = "--yes") -> bool:
    """Ask the user, unless `--yes` has answered. With no terminal, refuse and name `flags`."""
    if yes:
        return True
    if not sys.stdin.isatty():
        raise UsageError(f"There is no terminal in which to ask: {question}", f"Pass {flags}.")
    return click.confirm(question, default=default, err=True)
