"""`atlas standards`."""

from collections.abc import Sequence
from typing import Any

import click

from atlas_store.repo import Repo
from atlasd.cli.agent_options import prompt_of
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.orchestrate import standards
from atlasd.orchestrate.agents import find_agents
from atlasd.orchestrate.standards import MAIN, Standard


@click.group(
    epilog=examples(
        'atlas standards add "Log, never print." --agents backend', "atlas standards list"
    )
)
def command() -> None:
    """Keep the project's conventions, each given to the agents that it concerns.

    They are in .atlas/standards.md, which you may edit and commit.
    """


@command.command("list", epilog=examples("atlas standards list --agents test"))
@click.option("--agents", metavar="NAME,...", multiple=True, help="Only what these are given.")
@json_option
def list_command(agents: tuple[str, ...], as_json: bool) -> None:
    """List the standards, with their numbers and whom they concern."""
    repo = Repo.discover()
    names, found = _named(repo, agents), standards.read_standards(repo)
    known = {MAIN, *find_agents(repo).agents}
    for name in sorted({name for each in found for name in each.agents} - known):
        warn(f"a heading in .atlas/standards.md is for {name!r}, and there is no such agent.")
    shown = [each for each in found if not names or any(map(each.concerns, names))]
    if as_json:
        print_json({"standards": [_json(each) for each in shown]})
    elif shown:
        table([_row(each) for each in shown], indent="")
        say("\n`atlas standards remove N` takes one out.")
    else:
        whom = f" for {', '.join(names)}" if names else ""
        say(f'There is no standard{whom}. Add one with `atlas standards add "TEXT"`.')


@command.command(epilog=examples('atlas standards add "Use pytest fixtures." --agents test,review'))
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--agents",
    metavar="NAME,...",
    multiple=True,
    help=f"Whom it concerns; `{MAIN}` is the agent of `atlas run`.  [default: all]",
)
@json_option
def add(words: tuple[str, ...], agents: tuple[str, ...], as_json: bool) -> None:
    """Add a standard. A TEXT of `-` is read from stdin."""
    repo = Repo.discover()
    added = standards.add_standard(repo, prompt_of(words), _named(repo, agents))
    if as_json:
        print_json(_json(added))
    else:
        say(f"Standard {added.number} goes to {', '.join(added.agents) or 'all agents'}.")
        say("Commit .atlas/standards.md to share it.")


@command.command(epilog=examples("atlas standards remove 2 5"))
@click.argument("named", metavar="NUMBER_OR_TEXT...", nargs=-1, required=True)
@json_option
def remove(named: tuple[str, ...], as_json: bool) -> None:
    """Remove standards. Those after them get new numbers."""
    removed = standards.remove_standards(Repo.discover(), named)
    if as_json:
        print_json({"removed": [_json(each) for each in removed]})
        return
    for each in removed:
        say(f"Removed: {each.text}")


def _named(repo: Repo, lists: Sequence[str]) -> list[str]:
    roster = find_agents(repo)
    names = {name.strip().lower() for text in lists for name in text.split(",") if name.strip()}
    return sorted(name if name == MAIN else roster.named(name).name for name in names)


def _json(standard: Standard) -> dict[str, Any]:
    fields = {name: getattr(standard, name) for name in ("number", "text", "agents")}
    return fields | {"line": standard.start_line}


def _row(standard: Standard) -> list[Styled | str]:
    agents = Styled(", ".join(standard.agents) or "all", "faint")
    return [Styled(str(standard.number), "strong"), agents, " ".join(standard.text.split())]
