"""The ranking of `atlas run --best-of` as a terminal shows it."""

from collections.abc import Iterator

from atlas_store.words import a_few, counted
from atlasd.agent.events import Event
from atlasd.cli.agent_text import Display
from atlasd.cli.output import Styled, say
from atlasd.orchestrate.best_of.contest import Ranked
from atlasd.orchestrate.best_of.ranking import Evidence
from atlasd.text import shortened

_PLAN_CHARACTERS = 80


class RankingDisplay(Display):
    """Shows a run, and its rankings if it has any."""

    def _show_line(self, event: Event) -> None:
        if not isinstance(event, Ranked):
            super()._show_line(event)
            return
        say()
        say(Styled("RANKING", "strong"), "  by evidence", ", and ties by the lens" * event.lens)
        for place, each in enumerate(event.candidates, 1):
            name = f"  {place}. candidate {each.number}{', repaired' * each.is_repaired}  "
            say(name, *_standing(each.evidence), Styled(f"  (session {each.session})", "faint"))
            plan = shortened(each.plan.partition("\n")[0], _PLAN_CHARACTERS)
            for label, text in (("plan", plan), *_rows(each.evidence)):
                say(Styled(f"     {label:<11}", "faint"), text)
        say()


def _standing(evidence: Evidence) -> list[Styled | str]:
    if evidence.fault:
        return [Styled("fails", "bad"), f": {evidence.fault}"]
    return [Styled("passes", "good") if evidence.passed else Styled("untested", "warn")]


def _rows(found: Evidence) -> Iterator[tuple[str, str]]:
    if found.receipt:
        counts = {"fixed": found.fixed, "broken": found.broken, "still failing": found.failing}
        others = [f"{len(names)} {word}" for word, names in counts.items() if names]
        yield "tests", ", ".join([f"{found.passed:,} passing", *others])
        if found.echoes:
            yield "guess", f"its code special-cases test values: {a_few(found.echoes)}"
        if found.altered:
            yield "altered", a_few(found.altered)
        failed = ", ".join((*found.breaking_claims, *found.doubted_claims))
        proving = f"{counted(found.proving_tests, 'new test')} proving the change"
        yield "claims", f"{failed or 'none'} failed, {proving} (receipt {found.receipt[:12]})"
        survivors = f", {counted(found.survivors, 'mutant')} unnoticed" * bool(found.survivors)
        yield "Polygraph", f"{found.polygraph or 'not run'}{survivors}"
    if found.files:
        size = f"{counted(found.shape.lines, 'line')} outside tests, in {a_few(found.files)}"
        yield "diff", size + "; no code changed" * found.is_idle
