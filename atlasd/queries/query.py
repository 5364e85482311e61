"""What a query is. Whatever it is given and whatever it finds, its answer is short text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from atlas_store.errors import AtlasError, from_os_error
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.text import printable

MAX_CHARACTERS = 8000
_TAIL_CHARACTERS = 800
"""The end of an answer has its caveats and the next step."""
_LINE_CHARACTERS = 400

Arguments = Mapping[str, Any]
Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Asking:
    """Where a query is asked, and how its caller watches and stops it."""

    repo: Repo
    progress: Progress = silent
    cancelled: Callable[[], bool] = lambda: False


@dataclass(frozen=True)
class Answer:
    """Text for a model. A check that ran and failed is an answer, not an error."""

    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Query:
    """One tool."""

    name: str
    description: str
    properties: Mapping[str, Schema]
    """The JSON Schema of each argument. `run` gets its `default` if it was left out."""
    run: Callable[[Asking, Arguments], Answer]
    required: tuple[str, ...] = ()
    runs_code: bool = False
    """Whether it runs the project's tests, in the sandbox."""
    writes: bool = False
    """Whether it may change the user's files. Atlas's own agent does that through its workspace."""

    @property
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of all the arguments."""
        return {
            "type": "object",
            "properties": dict(self.properties),
            "required": list(self.required),
            "additionalProperties": False,
        }

    def ask(self, asking: Asking, arguments: Arguments) -> Answer:
        """Check the arguments and answer. Bad ones, and expected failures, give an error answer."""
        # Models write null for an argument that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        answer = self._refusal(given) or self._answer(asking, given)
        return Answer(_bounded(printable(answer.text)), answer.is_error)

    def _refusal(self, given: Arguments) -> Answer | None:
        from jsonschema import Draft202012Validator

        fault = next(Draft202012Validator(self.parameters).iter_errors(dict(given)), None)
        if fault is None:
            return None
        where = f"`{fault.path[0]}`: " if fault.path else ""
        takes = f"`{self.name}` takes {', '.join(self.properties)}."
        return Answer(f"Error: {where}{fault.message}\n{takes}", is_error=True)

    def _answer(self, asking: Asking, given: Arguments) -> Answer:
        defaults = {name: e["default"] for name, e in self.properties.items() if "default" in e}
        try:
            return self.run(asking, {**defaults, **given})
        except (AtlasError, OSError) as raised:
            error = from_os_error(raised) if isinstance(raised, OSError) else raised
            return Answer(f"Error: {error.cause}\n{error.fix}", is_error=True)


def _bounded(text: str) -> str:
    lines = (
        line if len(line) <= _LINE_CHARACTERS else f"{line[:_LINE_CHARACTERS]}..."
        for line in text.strip("\n").split("\n")
    )
    if len(text := "\n".join(lines)) <= MAX_CHARACTERS:
        return text
    head = text[: MAX_CHARACTERS - _TAIL_CHARACTERS - _LINE_CHARACTERS].rpartition("\n")[0]
    tail = text[-_TAIL_CHARACTERS:].partition("\n")[2]
    left_out = counted(text.count("\n") - head.count("\n") - tail.count("\n") - 1, "line")
    return f"{head}\n[{left_out} left out. Ask a narrower question to see them.]\n{tail}"
