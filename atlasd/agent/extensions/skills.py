"""Finding, checking and starting skills: folders with a SKILL.md that says how to do one job.

A skill is only text. A script in one runs like any other command, if the agent is allowed to.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from importlib.resources import files
from pathlib import Path

from atlas_store.errors import AtlasError, UsageError, from_os_error
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlas_store.resources import read_schema
from atlasd.agent.extensions.front_matter import read_document, read_text
from atlasd.templates import render

FILE = "SKILL.md"

_FOLDER = "skills"
_REPO_FOLDERS = (".claude", ".agents", PROJECT_FOLDER)
NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
NAME_RULE = "Use at most 64 lower-case letters, digits and single hyphens, as in `add-migration`."
_LINK = re.compile(r"\]\((?![a-z]+:|[#/])([^)#\s]+)")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_DESCRIPTION_CHARACTERS = 1024
_PLACEHOLDER = "TODO:"


class Origin(StrEnum):
    """Where a skill is from. Of two with one name, the later here wins."""

    SHIPPED = "shipped"
    REPO = "repo"
    USER = "user"


@dataclass(frozen=True)
class Skill:
    """One pack."""

    name: str
    description: str
    body: str
    origin: Origin
    path: Path
    is_offered: bool
    """Whether the model may choose it. If not, only the user does."""

    def files(self) -> list[str]:
        """What else is in its folder. Links are left out, as a clone can point them anywhere."""
        folder = self.path.parent
        found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
        plain = [each for each in found if each.is_file() and not each.is_symlink()]
        names = [each.relative_to(folder).as_posix() for each in plain if each != self.path]
        return sorted(name for name in names if "/." not in f"/{name}")

    def read(self, name: str) -> str:
        """One of its `files`."""
        if os.path.normpath(name) not in (known := self.files()):
            raise UsageError(
                f"The skill {self.name} has no file {name}.",
                f"It has: {', '.join(known) or 'no other file'}.",
            )
        return read_text(self.path.parent / os.path.normpath(name))


@dataclass(frozen=True)
class Shelf:
    """The skills in force, and why others could not be read."""

    skills: dict[str, Skill]
    mistakes: dict[Path, AtlasError]

    def named(self, name: str) -> Skill:
        """Raises the reason if there is none."""
        if skill := self.skills.get(name.lower()):
            return skill
        for folder, mistake in self.mistakes.items():
            if folder.name.lower() == name.lower():
                raise mistake
        raise UsageError(f"There is no skill {name}.", f"Use one of: {', '.join(self.skills)}.")


def find_skills(repo: Repo | None) -> Shelf:
    """Atlas's own, the repository's and the user's, by name."""
    skills, mistakes = {}, {}
    for origin, folder in skill_folders(repo):
        try:
            skill = read_skill(folder, origin, repo)
            skills[skill.name] = skill
        except (AtlasError, OSError) as error:
            mistakes[folder] = from_os_error(error) if isinstance(error, OSError) else error
    return Shelf(dict(sorted(skills.items())), mistakes)


def skill_folders(repo: Repo | None) -> Iterator[tuple[Origin, Path]]:
    """Every folder that should hold a skill, also one that another's name hides."""
    shelves = [(Origin.SHIPPED, Path(str(files("atlas_configs"))))]
    shelves += [(Origin.REPO, repo.root / name) for name in _REPO_FOLDERS] if repo else []
    for origin, parent in [*shelves, (Origin.USER, atlas_home())]:
        for folder in sorted((parent / _FOLDER).glob("[!._]*")):
            if folder.is_dir():
                yield origin, folder


def read_skill(folder: Path, origin: Origin, repo: Repo | None) -> Skill:
    """The skill in a folder, which gives it its name."""
    named = (each for each in sorted(folder.iterdir()) if each.name.lower() == FILE.lower())
    if not (path := next(filter(Path.is_file, named), None)):
        raise UsageError(f"{folder} has no {FILE}.", "`atlas skills new NAME` writes one.")
    if repo and origin is Origin.REPO and not path.resolve().is_relative_to(repo.root):
        raise UsageError(
            f"{path} is a link out of the repository, which Atlas does not follow.",
            "Put the real folder there, or link to it from $ATLAS_HOME/skills.",
        )
    if not NAME.fullmatch(folder.name.lower()):
        raise UsageError(f"{folder} is not named as a skill must be.", NAME_RULE)
    document = read_document(path, read_schema("skill.schema.json"))
    if not document.body:
        raise UsageError(f"{path} has no instructions.", "Write them below the front matter.")
    description = " ".join(document.fields["description"].split())
    is_offered = not document.fields.get("disable-model-invocation")
    return Skill(folder.name.lower(), description, document.body, origin, path, is_offered)


def problems_of(folder: Path, origin: Origin, repo: Repo | None) -> list[AtlasError]:
    """What keeps a skill from loading, or else from working well here or in another tool."""
    try:
        skill = read_skill(folder, origin, repo)
    except AtlasError as error:
        return [error]
    problems: list[AtlasError] = []
    declared = read_document(skill.path, {}).fields.get("name", "")
    if declared.lower() != skill.name:
        cause = f"{skill.path} does not have the `name` of its folder."
        problems.append(UsageError(cause, f"Write `name: {skill.name}` in its front matter."))
    if skill.description.startswith(_PLACEHOLDER):
        cause = f"{skill.path} still has the template's description."
        problems.append(UsageError(cause, "Say what the skill does and when to use it."))
    if len(skill.description) > _DESCRIPTION_CHARACTERS:
        cause = f"{skill.path} has a description of over {_DESCRIPTION_CHARACTERS:,} characters."
        problems.append(UsageError(cause, "Keep what it does and when to use it; move the rest."))
    for target in dict.fromkeys(_LINK.findall(_CODE.sub("", skill.body))):
        if not os.path.exists(folder / target):
            cause = f"{skill.path} links to {target}, which is not there."
            problems.append(UsageError(cause, "Add that file, or mend the link."))
    return problems


def new_skill(repo: Repo | None, name: str) -> Path:
    """Write a SKILL.md to fill in: the repository's, or without one the user's."""
    if not NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot be the name of a skill.", NAME_RULE)
    path = repo.project_path(_FOLDER, name, FILE) if repo else home_folder(_FOLDER) / name / FILE
    if path.exists():
        raise UsageError(f"{path} is already there.", "Edit it, or choose another name.")
    write_atomically(path, render("skill.md.template", name=name).encode())
    return path
