"""A debate as a terminal shows it."""

from atlasd.agent.events import Event, Result
from atlasd.cli.agent_text import Display
from atlasd.cli.output import Styled, say
from atlasd.orchestrate.team.debate import Agreement, Debated


class DebateDisplay(Display):
    """It ends with whether the agents agree, which long answers have scrolled out of view."""

    _ended: Debated | None = None

    def _show_line(self, event: Event) -> None:
        super()._show_line(event)
        if isinstance(event, Debated):
            self._ended = event
        elif isinstance(event, Result) and (ended := self._ended):
            say(Styled(ended.verdict, "good" if ended.agreement is Agreement.AGREED else "warn"))
