"""`atlas skills`."""

from pathlib import Path

import click

from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.agent.extensions.skills import (
    Origin,
    Skill,
    find_skills,
    new_skill,
    problems_of,
    skill_folders,
)
from atlasd.cli.options import examples, json_option, repo_if_any
from atlasd.cli.output import Styled, print_json, say, table, warn

_DESCRIPTION_CHARACTERS = 90


@click.group(epilog=examples("atlas skills list", 'atlas "/debug the login fails on Mondays"'))
def command() -> None:
    """List, read, start or check the skills that the agent can load.

    A skill is a folder with a SKILL.md that says how to do one kind of job. The agent loads one
    when it fits, or when your prompt starts with /NAME.
    """


@command.command("list", epilog=examples("atlas skills list --json"))
@json_option
def list_skills(as_json: bool) -> None:
    """List the skills, with where each is from."""
    shelf = find_skills(repo_if_any())
    for mistake in shelf.mistakes.values():
        warn(f"{mistake.cause} {mistake.fix}")
    if as_json:
        print_json({"skills": [_fields(each) for each in shelf.skills.values()]})
        return
    table([_row(each) for each in shelf.skills.values()], indent="")
    say("\n`atlas skills show NAME` prints one, and `atlas skills new NAME` starts your own.")


@command.command(epilog=examples("atlas skills show debug"))
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print what a skill tells the agent."""
    skill = find_skills(repo_if_any()).named(name)
    if as_json:
        print_json({**_fields(skill), "body": skill.body, "files": skill.files()})
        return
    say(Styled(skill.name, "strong"), f"  {skill.description}")
    say(Styled(", ".join([str(skill.path), *skill.files()]), "faint"))
    say(f"\n{skill.body}")


@command.command(epilog=examples("atlas skills new add-migration"))
@click.argument("name")
@click.option("--user", is_flag=True, help="For all your repositories, in $ATLAS_HOME.")
def new(name: str, user: bool) -> None:
    """Write a SKILL.md to fill in, under .atlas/skills/."""
    say(f"Wrote {new_skill(None if user else Repo.discover(), name)}.")
    say(f"Fill it in, then run `atlas skills validate {name}`.")


@command.command(epilog=examples("atlas skills validate", "atlas skills validate ~/packs/release"))
@click.argument("targets", metavar="[NAME_OR_PATH]...", nargs=-1)
@json_option
@click.pass_context
def validate(ctx: click.Context, targets: tuple[str, ...], as_json: bool) -> None:
    """Check some skills, or all: front matter, name and links. Exits 1 if one has a problem."""
    repo = repo_if_any()
    folders = [found for each in targets for found in _folders(repo, each)]
    checked = {
        folder: problems_of(folder, origin, repo)
        for origin, folder in folders or skill_folders(repo)
    }
    faulty = sum(map(bool, checked.values()))
    if as_json:
        rows = [
            {"path": folder, "problems": [{"cause": p.cause, "fix": p.fix} for p in problems]}
            for folder, problems in checked.items()
        ]
        print_json({"valid": not faulty, "skills": rows})
    elif faulty:
        say(Styled("INVALID", "bad"), f"  {faulty} of {counted(len(checked), 'skill')}")
        for problem in (each for problems in checked.values() for each in problems):
            say(f"\n  {problem.cause}\n  {problem.fix}")
    else:
        say(Styled("VALID", "good"), f"  {counted(len(checked), 'skill')}")
    ctx.exit(Exit.FAILED if faulty else Exit.OK)


def _folders(repo: Repo | None, target: str) -> list[tuple[Origin, Path]]:
    if named := [each for each in skill_folders(repo) if each[1].name.lower() == target.lower()]:
        return named
    path = Path(target).resolve()
    if not path.exists():
        path = find_skills(repo).named(target).path
    return [(Origin.USER, path if path.is_dir() else path.parent)]


def _fields(skill: Skill) -> dict[str, object]:
    return {name: getattr(skill, name) for name in ("name", "description", "origin", "path")}


def _row(skill: Skill) -> tuple[Styled, Styled, str]:
    more = "..." * (len(skill.description) > _DESCRIPTION_CHARACTERS)
    about = skill.description[:_DESCRIPTION_CHARACTERS] + more
    return Styled(skill.name, "strong"), Styled(skill.origin, "faint"), about
