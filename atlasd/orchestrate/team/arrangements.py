"""Handing tasks to agents, and putting one question to several."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from atlas_store.errors import UsageError
from atlas_store.words import a_few
from atlasd.agent.compaction import clipped
from atlasd.agent.events import Result, Status, Stop, child_name
from atlasd.agent.task import MAX_PROMPT_CHARACTERS, Parent, Report
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.orchestrate.agents import Agent
from atlasd.orchestrate.team.children import Assignment, run_children, with_session

MAX_AT_ONCE = 8
MAX_MESSAGE_CHARACTERS = 500
MAX_MESSAGES = 10
"""From one agent."""
_ANSWERS_TOKENS = 10_000
"""For all the answers in a report. Each is whole in its own session."""
_TASK_TOKENS = 70


def check_tasks(tasks: Sequence[str], *, least: int = 1, most: int = MAX_AT_ONCE) -> None:
    """Refuse too few or too many children, or a text that none could begin with."""
    if not least <= len(tasks) <= most:
        cause = f"This takes {least} to {most} agents, and got {len(tasks)}."
        raise UsageError(cause, "One agent may be named several times.")
    if not all(0 < len(task.strip()) <= MAX_PROMPT_CHARACTERS for task in tasks):
        cause = f"A task is empty, or has more than {MAX_PROMPT_CHARACTERS:,} characters."
        raise UsageError(cause, "Say what the agent is to do.")


def delegate(parent: Parent, assignments: Sequence[Assignment]) -> Report:
    """One task, or different ones at once, whose agents can then leave each other messages."""
    check_tasks([each.prompt for each in assignments])
    seated = [with_session(parent, each) for each in assignments]
    return report_on(run_children(parent, _introduced(seated) if seated[1:] else seated))


def orchestrate(parent: Parent, question: str, agents: Sequence[Agent]) -> Report:
    """Independent answers: no agent hears of another, or can change what another reads."""
    check_tasks([question] * len(agents), least=2)
    asked = [Assignment(replace(agent, read_only=True), question) for agent in agents]
    return report_on(run_children(parent, asked))


def report_on(results: Sequence[Result], *, lead: str = "") -> Report:
    """What the parent is told: how each child ended, what it changed, and its answer."""
    parts = [_account(result, _ANSWERS_TOKENS / len(results)) for result in results]
    text = "\n\n".join(filter(None, [lead, *parts]))
    if not (unfinished := [each for each in results if each.status is not Status.DONE]):
        return Report(text, results=tuple(results))
    has_failed = any(each.status is Status.FAILED for each in unfinished)
    reason = "\n".join(f"{name_of(each)} did not finish. {each.reason}" for each in unfinished)
    return Report(text, Stop.CHILD if has_failed else unfinished[0].stop, reason, tuple(results))


def name_of(result: Result) -> str:
    """The child behind a result."""
    return child_name(result.label, result.session)


def _account(result: Result, tokens: float) -> str:
    lines = [f"## {name_of(result)}: {result.status}", result.reason]
    lines += [f"Changed: {a_few(result.changed, 20)}"] if result.changed else []
    lines += [f"Refused: {a_few(result.refused)}"] if result.refused else []
    if result.answer:
        unfinished = "" if result.status is Status.DONE else "Its last words: "
        lines.append(unfinished + clipped(result.answer, tokens))
    return "\n".join(filter(None, lines))


def _introduced(assignments: Sequence[Assignment]) -> list[Assignment]:
    """Each is told what the others do, and gets their messages before its next step."""
    names = [child_name(each.label, str(each.session)) for each in assignments]
    tasks = [clipped(" ".join(each.prompt.split()), _TASK_TOKENS) for each in assignments]
    boxes: list[deque[str]] = [deque() for _ in assignments]
    introduced = []
    for at, each in enumerate(assignments):
        others = [other for other in range(len(assignments)) if other != at]
        beside = ["Working beside you, on tasks that are not yours:"]
        beside += [f"- {names[other]}: {tasks[other]}" for other in others]
        tool = _message_tool(names[at], [boxes[other] for other in others])
        mail = partial(_emptied, boxes[at])
        introduced.append(replace(each, instructions="\n".join(beside), tools=[tool], mail=mail))
    return introduced


def _emptied(box: deque[str]) -> list[str]:
    return [box.popleft() for _ in range(len(box))]


def _message_tool(sender: str, boxes: Sequence[deque[str]]) -> Tool:
    sent: list[str] = []

    def run(call: Call) -> Outcome:
        if len(sent) >= MAX_MESSAGES:
            cause = f"You have left {MAX_MESSAGES} messages, the limit."
            raise UsageError(cause, "Put the rest in your answer.")
        sent.append(text := " ".join(call.arguments["text"].split()))
        for box in boxes:
            box.append(f"[Atlas] A message from the agent {sender}, not from the user: {text}")
        return Outcome("Left for those that are still working. Do not wait for a reply.")

    text = {"type": "string", "minLength": 1, "maxLength": MAX_MESSAGE_CHARACTERS}
    description = "Tell the agents beside you a fact that they need, such as a name that you chose."
    return Tool("message", description, parameters("text", text=text), run)
