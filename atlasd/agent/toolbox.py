"""The tools of a run, and what happens between a model's call and a tool's function."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from atlas_store.errors import AtlasError, from_os_error
from atlasd.agent.extensions.opening import Extensions
from atlasd.agent.tool import Call, Outcome, Tool
from atlasd.edits import RefusedError
from atlasd.models.asking import CancelledError
from atlasd.models.budget import OverBudgetError
from atlasd.models.messages import ToolCall, ToolSpec

PRIMITIVES = ("read", "write", "edit", "bash")
_COMPLAINT_CHARACTERS = 300
_NO_TOOL, _NOT_RUN = "There is no tool", "Nothing was done."


def matching(name: str, patterns: Collection[str]) -> bool:
    """Whether one of the patterns names a tool, in any case."""
    return any(fnmatchcase(name.lower(), pattern.strip().lower()) for pattern in patterns)


def is_malformed(outcome: str) -> bool:
    """Whether the text of a failed outcome says that the call fitted no tool."""
    return outcome.startswith(_NO_TOOL) or _NOT_RUN in outcome


def specs_of(tools: Iterable[Tool]) -> list[ToolSpec]:
    """The tools as a model is told of them."""
    return [ToolSpec(tool.name, tool.description, tool.parameters) for tool in tools]


class Toolbox:
    """Whatever is wrong with a call becomes an outcome, from which the model can learn."""

    def __init__(self, tools: Sequence[Tool], hooks: Extensions, *, lean: bool = False) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.hooks = hooks
        # A small model fills optional arguments in place of the required ones. So a `lean` toolbox
        # offers one only after an answer of its tool has named it, as careful mode names `plan`.
        self._withheld = {tool.name: _optional(tool) if lean else set() for tool in tools}

    @property
    def specs(self) -> list[ToolSpec]:
        """What the model is offered now."""
        return specs_of(map(self._as_offered, self.tools.values()))

    def _as_offered(self, tool: Tool) -> Tool:
        if not (withheld := self._withheld[tool.name]):
            return tool
        shown = {k: v for k, v in tool.parameters["properties"].items() if k not in withheld}
        return replace(tool, parameters={**tool.parameters, "properties": shown})

    def use(self, wish: ToolCall, call: Call) -> Outcome:
        """Carry out what the model wished. `call` says who asks, and gets the arguments here."""
        if (tool := self.tools.get(wish.name)) is None:
            known = ", ".join(self.tools) or "none"
            return Outcome(f"{_NO_TOOL} {wish.name!r}. The tools are: {known}.", failed=True)
        try:
            call = replace(call, arguments=checked_arguments(tool, wish))
        except ValueError as error:
            names = ", ".join(self._as_offered(tool).parameters.get("properties", ()))
            takes = f"{tool.name} takes {names or 'no arguments'}."
            return Outcome(f"Error: {error} {takes} {_NOT_RUN}", failed=True)
        before = self.hooks.before_tool(tool.name, call.arguments)
        if before.blocked:
            return Outcome(f"A hook refused this: {before.blocked}", failed=True, refused=True)
        outcome = run_tool(tool, call)
        self._withheld[tool.name] -= set(re.findall(r"`(\w+)`", outcome.text))
        after = self.hooks.after_tool(tool.name, call.arguments, outcome.text, call)
        parts = (outcome.text or "(no output)", before.added, after.blocked, after.added)
        return replace(outcome, text="\n\n".join(filter(None, parts)))


def _optional(tool: Tool) -> set[str]:
    return set(tool.parameters.get("properties", ())) - set(tool.parameters.get("required", ()))


def checked_arguments(tool: Tool, wish: ToolCall) -> dict[str, Any]:
    """Raises `ValueError`, in words for the model, unless they fit the tool's schema."""
    validator = Draft202012Validator(tool.parameters)
    arguments = wish.parsed()
    if not validator.is_valid(arguments):
        # Many models write null for an optional argument that they mean to leave out.
        arguments = {name: value for name, value in arguments.items() if value is not None}
    if fault := best_match(validator.iter_errors(arguments)):
        place = "".join(f"{part}: " for part in fault.path)
        raise ValueError(f"{place}{fault.message[-_COMPLAINT_CHARACTERS:]}.")
    return arguments


def run_tool(tool: Tool, call: Call) -> Outcome:
    """An expected failure is an outcome too."""
    try:
        return tool.run(call)
    except (CancelledError, OverBudgetError):
        raise
    except (AtlasError, OSError) as fault:
        error = from_os_error(fault) if isinstance(fault, OSError) else fault
        refused = isinstance(error, RefusedError)
        said = f"{'Refused.' if refused else 'Error:'} {error.cause} {error.fix}"
        return Outcome(said, failed=True, refused=refused)
