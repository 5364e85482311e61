"""`atlas agents`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import click

from atlas_store.config import load_config
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.cli.agent_options import (
    agent_options,
    exit_code,
    prompt_of,
    surroundings,
    warn_if_alone,
)
from atlasd.cli.options import examples, json_option, repo_if_any
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.orchestrate.agents import Agent, find_agents, new_agent

if TYPE_CHECKING:
    from atlasd.agent.task import Parent, Report
    from atlasd.cli.agent_text import Display

_DESCRIPTION_CHARACTERS = 70

_question_argument = click.argument("words", metavar="QUESTION", nargs=-1, required=True)
_no_verify_option = click.option(
    "--no-verify", is_flag=True, help="Run no tests, Polygraph or receipt at the end."
)
_agents_option = partial(
    click.option, "--agents", metavar="NAME,...", multiple=True, show_default=True
)


@click.group(epilog=examples("atlas agents list", 'atlas agents run review "check my change"'))
def command() -> None:
    """List, write and run subagents: alone, at once or in a debate.

    An agent is a Markdown file with instructions, tools and a model's role. `atlas run` can start
    them too. Those that run here exit 0 when every agent is done, 1 when one failed, and 3 when a
    cap or a permission blocked one.
    """


@command.command("list", epilog=examples("atlas agents list --json"))
@json_option
def list_agents(as_json: bool) -> None:
    """List the agents, with where each is from and its model's role."""
    roster = find_agents(repo_if_any())
    for mistake in roster.mistakes.values():
        warn(f"{mistake.cause} {mistake.fix}")
    if as_json:
        print_json({"agents": [_summary(each) for each in roster.agents.values()]})
        return
    table([_row(each) for each in roster.agents.values()], indent="")
    say('\nStart one with `atlas agents run NAME "TASK"`, or add one with `atlas agents new NAME`.')


@command.command(epilog=examples("atlas agents show review"))
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print an agent's instructions, and the tools and role that are in force."""
    from atlasd.models.roles import EDITOR, Roles

    agent = find_agents(repo := repo_if_any()).named(name)
    if as_json:
        print_json(agent)
        return
    say(Styled(agent.name, "strong"), f"  {agent.description}")
    tools = f"{', '.join(agent.tools) or 'none'}{' (read-only)' * agent.read_only}"
    is_bound = agent.role in (EDITOR, *Roles.of(load_config(repo)).settings)
    role = agent.role if is_bound else f"{agent.role} (not bound, so the {EDITOR}'s model works)"
    table([("role", role), ("tools", tools), ("file", str(agent.path))])
    say(f"\n{agent.instructions}")


@command.command(epilog=examples("atlas agents new migrations"))
@click.argument("name")
@click.option("--user", is_flag=True, help="For all your repositories, in $ATLAS_HOME.")
def new(name: str, user: bool) -> None:
    """Write an agent to fill in, under .atlas/agents/."""
    say(f"Wrote {new_agent(None if user else Repo.discover(), name)}.")
    say(f"Fill it in, then check it with `atlas agents show {name}`.")


@command.command(epilog=examples('atlas agents run debug "test_login fails on Mondays"'))
@click.argument("name", metavar="AGENT")
@click.argument("words", metavar="TASK", nargs=-1, required=True)
@_no_verify_option
@agent_options
def run(name: str, words: tuple[str, ...], **options: Any) -> None:
    """Give one agent a task, and verify what it changed. A TASK of `-` is read from stdin."""
    _hand_over("agent", [name], [prompt_of(words)], options)


@command.command(
    epilog=examples('atlas agents delegate backend "add a --quiet flag" docs "describe --quiet"')
)
@click.argument("pairs", metavar="AGENT TASK [AGENT TASK]...", nargs=-1, required=True)
@_no_verify_option
@agent_options
def delegate(pairs: tuple[str, ...], **options: Any) -> None:
    """Give up to 8 agents different tasks at once, and verify their changes as one."""
    if len(pairs) % 2:
        raise UsageError("An agent has no task.", "Give pairs, with each task in quotes.")
    _hand_over("delegate", pairs[::2], [prompt_of([text]) for text in pairs[1::2]], options)


@command.command(epilog=examples('atlas agents orchestrate "why is start-up slow?"'))
@_question_argument
@_agents_option(default=["research,architect,review"], help="2 to 8. A name may be repeated.")
@agent_options
def orchestrate(words: tuple[str, ...], **options: Any) -> None:
    """Put one question to several agents, who answer independently and change nothing."""
    from atlasd.orchestrate.team import arrangements

    question, agents = prompt_of(words), _named(options["agents"])
    arrangements.check_tasks([question] * len(agents), least=2)
    work = partial(arrangements.orchestrate, question=question, agents=agents)
    _perform("orchestrate", question, work, options)


@command.command(epilog=examples('atlas agents debate "is this cache thread-safe?" --judge'))
@_question_argument
@_agents_option(default=["architect,review"], help="2 to 5. A name may be repeated.")
@click.option("--rounds", type=int, default=2, show_default=True, metavar="N", help="At most 4.")
@click.option("--judge", is_flag=True, help="Let the `judge` role's model rule at the end.")
@agent_options
def debate(words: tuple[str, ...], rounds: int, judge: bool, **options: Any) -> None:
    """Let agents answer blind, then dispute each other's answers. They change nothing.

    It ends when all back one answer, or else reports that they do not. That is no failure.
    """
    from atlasd.cli.debate_text import DebateDisplay
    from atlasd.orchestrate.team import debate as debating

    question, agents = prompt_of(words), _named(options["agents"])
    debating.check_debate(question, agents, rounds)
    work = partial(debating.debate, question=question, agents=agents, rounds=rounds, judged=judge)
    _perform("debate", question, work, options, display=DebateDisplay(as_json=options["as_json"]))


def _named(lists: Sequence[str]) -> list[Agent]:
    roster = find_agents(Repo.discover())
    return [roster.named(name) for text in lists for name in text.split(",") if name.strip()]


def _hand_over(
    label: str, names: Sequence[str], tasks: Sequence[str], options: Mapping[str, Any]
) -> NoReturn:
    from atlasd.orchestrate.team import arrangements
    from atlasd.orchestrate.team.children import Assignment

    arrangements.check_tasks(tasks)
    assignments = [*map(Assignment, map(find_agents(Repo.discover()).named, names), tasks)]
    request = "\n".join(f"{each.agent.name}: {each.prompt}" for each in assignments)
    writes = not all(each.agent.read_only for each in assignments)
    work = partial(arrangements.delegate, assignments=assignments)
    _perform(label, request, work, options, writes=writes)


def _perform(
    label: str,
    request: str,
    work: "Callable[[Parent], Report]",
    options: Mapping[str, Any],
    *,
    writes: bool = False,
    display: "Display | None" = None,
) -> NoReturn:
    from atlasd.agent.task import Task
    from atlasd.orchestrate.team.turn import run_turn

    repo = Repo.discover()
    given = surroundings(repo, options, display)
    if writes:
        warn_if_alone(given)
    elif given.permission.mode == "manual" and not given.permission.approver:
        warn("there is nobody to ask, so commands will be refused. Pass --permission-mode plan.")
    verify = not options.get("no_verify")
    task = Task(request, label=label, opening=work, verify=verify, python=options["python"])
    raise click.exceptions.Exit(exit_code(run_turn(repo, task, given)))


def _summary(agent: Agent) -> dict[str, Any]:
    return {name: value for name, value in asdict(agent).items() if name != "instructions"}


def _row(agent: Agent) -> list[Styled | str]:
    more = "..." * (len(agent.description) > _DESCRIPTION_CHARACTERS)
    facts = (agent.origin, agent.role, "read-only" if agent.read_only else "writes")
    about = agent.description[:_DESCRIPTION_CHARACTERS] + more
    return [Styled(agent.name, "strong"), *(Styled(fact, "faint") for fact in facts), about]
