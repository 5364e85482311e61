"""`atlas hook AGENT`: one event comes on stdin, and at most one JSON object goes to stdout."""

import json
import sys

from atlasd.hooks.agents.dialects import CURSOR, DIALECTS, Moment
from atlasd.hooks.agents.event import Event, label, malformed, read_event
from atlasd.hooks.agents.occasion import Occasion

POLYGRAPH_FLAG = "--polygraph"
WITHIN_FLAG = "--within="


def handle(agent: str, *flags: str) -> None:
    """Answer an event. One that Atlas does not know, or fails on, is let pass."""
    dialect = DIALECTS[agent]
    moment: Moment | None = Moment.BEFORE
    answer = None
    try:
        event = read_event()
        moment = dialect.events.get(label(event, "hook_event_name") or "")
        within = next((f[len(WITHIN_FLAG) :] for f in flags if f.startswith(WITHIN_FLAG)), None)
        # Cursor runs Claude Code's hooks too, and its edits are not Claude Code's.
        if moment and (dialect is CURSOR or "cursor_version" not in event):
            answer = _answer(Occasion(dialect, event, within), moment, POLYGRAPH_FLAG in flags)
    finally:
        if (answer := answer or (moment and dialect.no_objection.get(moment))) is not None:
            sys.stdout.write(json.dumps(answer) + "\n")


def _answer(occasion: Occasion, moment: Moment, polygraph: bool) -> Event | None:
    if moment in (Moment.BEFORE, Moment.AFTER, Moment.FAILED):
        reader = occasion.dialect.tools.get(label(occasion.event, "tool_name") or "")
        if reader is None:
            return None
        from atlasd.hooks.agents.calls import after_call, before_call

        if not isinstance(given := occasion.event.get("tool_input"), dict | str):
            raise malformed("tool_input")
        actions = reader(given, occasion.folder)
        return (before_call if moment is Moment.BEFORE else after_call)(occasion, actions)

    from atlasd.hooks.agents import turns

    if (repo := occasion.repo_around(occasion.folder)) is None:
        return None
    if moment is Moment.END:
        return turns.end_turn(occasion, repo, polygraph=polygraph)
    (turns.begin_turn if moment is Moment.REQUEST else turns.note_thought)(occasion, repo)
    return None
