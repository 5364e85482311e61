"""The tools with which a model starts children. A child never has them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from atlas_store.errors import UsageError
from atlasd.agent.events import Status, Stop
from atlasd.agent.task import Parent, Report
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.tools.calls import shortened
from atlasd.orchestrate.agents import Agent, Roster
from atlasd.orchestrate.team.arrangements import MAX_AT_ONCE, delegate, orchestrate
from atlasd.orchestrate.team.children import Assignment
from atlasd.orchestrate.team.debate import MAX_DEBATERS, MAX_ROUNDS, ROUNDS, debate

MAX_CHILDREN = 24
"""In one turn."""
_AGENTS_LISTED = 30
_DESCRIPTION_CHARACTERS = 160
_TEXT = {"type": "string"}
_TASK = parameters("agent", "task", agent=_TEXT, task=_TEXT)

_Arguments = Mapping[str, Any]
_Arrange = Callable[[Parent, _Arguments], Report]


class TeamTools:
    """Those of one turn."""

    def __init__(self, roster: Roster) -> None:
        self._roster, self._started = roster, 0

    def tools_of(self, parent: Parent) -> list[Tool]:
        """The four tools."""

        def tool(name: str, run: _Arrange, description: str, schema: _Arguments) -> Tool:
            return Tool(name, description, schema, partial(_outcome, parent, run))

        tasks = parameters("tasks", tasks=_list_of(_TASK, 1, MAX_AT_ONCE))
        asking = partial(parameters, "question", "agents", question=_TEXT)
        rounds = {"type": "integer", "minimum": 1, "maximum": MAX_ROUNDS}
        debaters = _list_of(_TEXT, 2, MAX_DEBATERS)
        return [
            tool("agent", self._one, self._description(), _TASK),
            tool("delegate", self._delegate, "Give agents independent tasks at once.", tasks),
            tool(
                "orchestrate",
                self._orchestrate,
                "Get several agents' independent answers to one question.",
                asking(agents=_list_of(_TEXT, 2, MAX_AT_ONCE)),
            ),
            tool(
                "debate",
                self._debate,
                "Let agents answer a hard question, then dispute the answers. It is costly.",
                asking(agents=debaters, rounds=rounds, judge={"type": "boolean"}),
            ),
        ]

    def _description(self) -> str:
        agents = sorted(self._roster.agents.values(), key=lambda each: each.origin == "repo")
        lines = [
            f"{each.name}{' (read-only)' * each.read_only}: "
            + shortened(each.description, _DESCRIPTION_CHARACTERS)
            for each in agents[:_AGENTS_LISTED]
        ]
        return "\n".join(
            [
                "Hand a sizeable task to an agent, on your budget. It sees nothing of this "
                "conversation, and only its answer returns. Do small things yourself.",
                *lines,
            ]
        )

    def _one(self, parent: Parent, arguments: _Arguments) -> Report:
        return self._delegate(parent, {"tasks": [arguments]})

    def _delegate(self, parent: Parent, arguments: _Arguments) -> Report:
        tasks = arguments["tasks"]
        agents = self._admitted([each["agent"] for each in tasks])
        return delegate(parent, [*map(Assignment, agents, (each["task"] for each in tasks))])

    def _orchestrate(self, parent: Parent, arguments: _Arguments) -> Report:
        return orchestrate(parent, arguments["question"], self._admitted(arguments["agents"]))

    def _debate(self, parent: Parent, arguments: _Arguments) -> Report:
        judged, rounds = arguments.get("judge", False), int(arguments.get("rounds", ROUNDS))
        agents = self._admitted(arguments["agents"], besides=judged)
        return debate(parent, arguments["question"], agents, rounds, judged=judged)

    def _admitted(self, names: Sequence[str], besides: int = 0) -> list[Agent]:
        agents = [self._roster.named(name) for name in names]
        if self._started + len(agents) + besides > MAX_CHILDREN:
            cause = f"A turn may start {MAX_CHILDREN} agents, and {self._started} were started."
            raise UsageError(cause, "Do the rest yourself.")
        self._started += len(agents) + besides
        return agents


def _list_of(item: Mapping[str, Any], least: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def _outcome(parent: Parent, run: _Arrange, call: Call) -> Outcome:
    report = run(parent, call.arguments)
    return Outcome(
        report.text,
        failed=not any(each.status is Status.DONE for each in report.results),
        refused=any(each.stop is Stop.PERMISSION for each in report.results),
        changed=tuple(sorted({path for each in report.results for path in each.changed})),
    )
