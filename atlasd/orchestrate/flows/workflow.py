"""Workflows: the steps of each kind of flow, and telling the kind from a request."""

import re
from dataclasses import dataclass
from pathlib import Path

from atlas_store.config.validation import checked_values
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.resources import read_schema, read_template
from atlasd.agent.extensions.front_matter import read_text
from atlasd.agent.task import Surroundings
from atlasd.models.asking import ModelError, Request
from atlasd.models.messages import UserMessage
from atlasd.orchestrate.flows.flow import KINDS, Does, Step
from atlasd.templates import render

RECEIPT = "receipt"
"""The name of the check that ends every flow, whatever its workflow says."""

_WORDING = {
    "fix": r"fix\w*|bugs?|crash\w*|broken|fails?|failing|wrong\w*|regression|traceback",
    "refactor": r"refactor\w*|renam\w+|extract|restructur\w+|simplif\w+|clean ?up|dedup\w*|split",
    "enhance": r"enhanc\w+|improv\w+|extend|faster|speed up|optimi[sz]e|also",
    "feature": r"add|create|build|implement|new",
}
_SHAPE = "The least is `version: 1`, `developers: [backend]` and `steps: {build: {does: change}}`."
_REQUEST_CHARACTERS = 4_000
_ANSWER_TOKENS = 300


@dataclass(frozen=True)
class Workflow:
    """A file of `configs/flows/`, or the project's own."""

    steps: list[Step]
    developers: list[str]
    rounds: int


def load_workflow(repo: Repo, kind: str) -> Workflow:
    """`.atlas/flows/KIND.yaml` takes the place of the one that ships."""
    name, schema = f"flows/{kind}.yaml", read_schema("flow.schema.json")
    own = repo.project_path(name)
    for each in () if own.is_file() else own.parent.glob("*"):
        if each.name.lower() in (f"{kind}.yml", own.name):
            raise UsageError(f"{each} would be ignored.", f"Make it a file named {own.name}.")
    path, text = (own, read_text(own)) if own.is_file() else (Path(name), read_template(name))
    values = checked_values(text.encode(), path, schema, _SHAPE)
    developers, steps = [name.strip().lower() for name in values["developers"]], []
    for title, step in values["steps"].items():
        does = Does(step["does"])
        agent = None if does is Does.CHECK else step.get("agent", developers[0]).strip().lower()
        steps.append(Step(title, does, agent, step.get("task", "")))
    rounds = values.get("rounds", schema["properties"]["rounds"]["default"])
    return Workflow([*steps, Step(RECEIPT, Does.CHECK)], developers, rounds)


def infer_kind(request: str, given: Surroundings, session: str) -> tuple[str, str]:
    """The kind, and what it rests on: the weak `model`, or the `wording` if that names none."""
    asked = [UserMessage(request[:_REQUEST_CHARACTERS])]
    question = Request(
        asked, render("prompts/flow-kind.v1.txt"), (), _ANSWER_TOKENS, "kind", session
    )
    try:
        reply = given.models.ask(
            "weak", question, budget=given.budget, cancel=given.controls.cancel
        )
        named = [kind for kind in KINDS if kind in re.findall(r"\w+", reply.message.text.lower())]
    except ModelError:
        named = []
    if len(named) == 1:
        return named[0], "model"
    kinds = "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDING.items())
    first = re.search(rf"\b(?:{kinds})\b", request, re.IGNORECASE)
    return str(first.lastgroup) if first else "feature", "wording"
