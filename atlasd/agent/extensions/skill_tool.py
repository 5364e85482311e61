"""Loading a skill into a run. Until then, only its name and description cost tokens."""

import re
from dataclasses import dataclass, field

from atlas_store.errors import UsageError
from atlas_store.words import a_few
from atlasd.agent.context.pieces import first_lines
from atlasd.agent.extensions.skills import Origin, Shelf, Skill
from atlasd.agent.tool import Call, Outcome, Tool, parameters

_LISTING_TOKENS = 1500
_DESCRIPTION_CHARACTERS = 300
_FILES_SHOWN = 40
_CALLED = re.compile(r"\s*/([\w-]+)(?!\S)")


@dataclass
class SkillLoader:
    """The skills of one run."""

    shelf: Shelf
    loaded: list[str] = field(default_factory=list)

    @property
    def tool(self) -> Tool:
        description = "Load a skill's steps before a job that it fits:\n" + self._listing()
        file = {"type": "string", "description": "Read this file of the skill instead"}
        schema = parameters("name", name={"type": "string"}, file=file)
        return Tool("skill", description, schema, self._run)

    def called_by(self, prompt: str) -> str:
        """The skill that a prompt starts with, as in `/debug the login`, or else nothing."""
        called = _CALLED.match(prompt)
        skill = self.shelf.skills.get(called[1].lower()) if called else None
        return self._load(skill) if skill else ""

    def _listing(self) -> str:
        offered = [each for each in self.shelf.skills.values() if each.is_offered]
        offered.sort(key=lambda each: each.origin is Origin.SHIPPED)
        rows = [f"{each.name}: {each.description[:_DESCRIPTION_CHARACTERS]}" for each in offered]
        shown = first_lines("\n".join(rows), _LISTING_TOKENS)
        rest = [each.name for each in offered[len(shown) :]]
        return "\n".join([*shown, f"Also: {a_few(rest, 100)}"] if rest else shown)

    def _run(self, call: Call) -> Outcome:
        skill = self.shelf.named(call.arguments["name"])
        if not skill.is_offered and skill.name not in self.loaded:
            raise UsageError(f"Only the user may load {skill.name}.", "Go on without it.")
        file = call.arguments.get("file")
        return Outcome(skill.read(file) if file and file != skill.path.name else self._load(skill))

    def _load(self, skill: Skill) -> str:
        if skill.name not in self.loaded:
            self.loaded.append(skill.name)
        text = f"# Skill: {skill.name}\n\n{skill.body}"
        if files := skill.files():
            text += f"\n\nIts files, which `skill` reads with `file`: {a_few(files, _FILES_SHOWN)}"
            text += f"\nThey are in {skill.path.parent}." * (skill.origin is Origin.REPO)
        return text
