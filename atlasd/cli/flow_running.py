"""A flow as it runs in a terminal: its steps, its gates and its end."""

from functools import partial

from atlas_store.repo import Repo
from atlasd.agent.events import Event, Verified
from atlasd.agent.task import Controls
from atlasd.agent.wording import evidence_of
from atlasd.cli.agent_prompts import Keyboard
from atlasd.cli.agent_text import Display
from atlasd.cli.flow_text import STYLES, show_ending, show_headline
from atlasd.cli.output import Styled, say
from atlasd.models.usage import dollars
from atlasd.orchestrate.flows.events import (
    FlowResult,
    FlowStarted,
    Gate,
    Gatekeeper,
    Ruling,
    StepEnded,
    StepStarted,
)
from atlasd.orchestrate.flows.flow import Flow
from atlasd.orchestrate.flows.store import find_flow

_ARTIFACT_LINES_SHOWN = 60
_APPROVALS, _DELAYS = ("y", "yes", "ok"), ("", "n", "no")


class FlowDisplay(Display):
    """The steps of a flow, with what their agents do, and its verdict."""

    def __init__(self, repo: Repo, *, as_json: bool) -> None:
        super().__init__(as_json=as_json)
        self._repo = repo

    def _show_line(self, event: Event) -> None:
        match event:
            case FlowStarted():
                _show_start(find_flow(self._repo, event.session))
            case StepStarted():
                agent = Styled(f"  {event.agent or 'Atlas'}", "faint")
                say("\n", Styled(f"{event.number}/{event.total} {event.name}", "strong"), agent)
            case StepEnded():
                say(
                    "  ",
                    Styled(event.status, STYLES.get(event.status, "warn")),
                    f"  {event.summary}",
                )
            case Verified():
                pass  # The step's own last line says it.
            case FlowResult():
                say()
                show_headline(flow := find_flow(self._repo, event.session))
                show_ending(flow, evidence_of(event))
            case _:
                super()._show_line(event)


def gatekeeper(controls: Controls, display: Display) -> Gatekeeper | None:
    """The person at the terminal, if there is one."""
    return partial(_ask, Keyboard(controls, display)) if Keyboard.is_there() else None


def _ask(keyboard: Keyboard, gate: Gate) -> Ruling:
    lines = gate.text.rstrip().split("\n")
    for line in ("", *lines[:_ARTIFACT_LINES_SHOWN], ""):
        say(f"  {line}".rstrip(), err=True)
    where = "The rest is in" if lines[_ARTIFACT_LINES_SHOWN:] else "You may edit it first:"
    say(Styled(f"{where} {gate.artifact}", "faint"), err=True)
    said = keyboard.ask(f"Go on to {gate.next}? [y]es, [n]ot now, or say what to change.", ())
    word = said.lower().strip(" .!")
    return Ruling(word in _APPROVALS, "" if word in (*_APPROVALS, *_DELAYS) else said)


def _show_start(flow: Flow) -> None:
    caps = flow.options
    source = f", inferred from the {flow.inferred}" if flow.inferred else ""
    say(Styled(f"Flow {flow.id}: {flow.kind}{source}", "strong"))
    say(Styled(f"Steps: {', '.join(step.name for step in flow.steps if step.is_open)}", "faint"))
    limits = f"{dollars(caps['max_cost'])}, {caps['max_steps']:,} replies"
    tokens = f"{caps['max_tokens'] or caps['max_unpriced_tokens']:,} tokens"
    tokens += "" if caps["max_tokens"] else " of unknown price"
    say(Styled(f"Autonomy: {flow.autonomy}. Mode: {caps['permission_mode']}.", "faint"))
    say(Styled(f"Caps in all: {limits}, {caps['max_minutes']:g} minutes, {tokens}", "faint"))
