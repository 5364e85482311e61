"""Goals as a terminal shows them."""

from atlas_store.repo import Repo
from atlas_store.words import a_few, counted, iso
from atlasd.agent.events import Event, Notice, Started, Status, Stop
from atlasd.cli.agent_text import Display
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.models.usage import dollars
from atlasd.orchestrate.goals.goal import Goal, list_goals, state_of
from atlasd.orchestrate.goals.pursuit import GoalResult
from atlasd.orchestrate.trace.gathering import usages_under
from atlasd.text import duration, shortened

_OUTPUT_LINES_SHOWN = 6
_TEXT_CHARACTERS = 60


class GoalDisplay(Display):
    """The turns of a goal, and its verdict."""

    _has_begun = False

    def _show_line(self, event: Event) -> None:
        if isinstance(event, GoalResult):
            _show_result(event)
        elif isinstance(event, Notice) and event.kind == "turn":
            say("\n", Styled(event.text, "strong"))
        elif not (isinstance(event, Started) and self._has_begun):
            self._has_begun |= isinstance(event, Started)
            super()._show_line(event)


def show_goals(repo: Repo, *, as_json: bool) -> None:
    """Print every goal, with what it has spent."""
    goals = list_goals(repo)
    spent = usages_under(repo, [goal.id for goal in goals])
    if as_json:
        figures = ({"tokens": used.tokens, "usd": used.usd} for used in spent)
        print_json({"goals": [_json(repo, g) | f for g, f in zip(goals, figures, strict=True)]})
    elif not goals:
        say('There is no goal. Set one with `atlas goal "TEXT" --check COMMAND`.')
    else:
        rows = []
        for goal, used in zip(goals, spent, strict=True):
            is_bare = goal.status == Status.DONE and not (goal.terms.check or goal.terms.judge)
            state = "done, unchecked" if is_bare else state_of(repo, goal)
            turns = f"{goal.turns} of {counted(goal.terms.max_turns, 'turn')}"
            text = shortened(goal.text, _TEXT_CHARACTERS)
            rows.append((Styled(goal.id, "strong"), state, turns, used.cost_text, text))
        table(rows, indent="")
        if any(goal.status != Status.DONE for goal in goals):
            say("\n`atlas goal resume ID` goes on with one; `atlas goal delete ID` gives it up.")


def _json(repo: Repo, goal: Goal) -> dict[str, object]:
    return {
        "id": goal.id,
        "state": state_of(repo, goal),
        "created_at": iso(goal.created_at),
        **{name: getattr(goal, name) for name in ("text", "reason", "turns", "changed")},
        **{name: getattr(goal.terms, name) for name in ("max_turns", "check", "judge")},
    }


def _show_result(result: GoalResult) -> None:
    say()
    say(*_headline(result))
    rows = [("changed", "faint", a_few(result.changed, 10))] if result.changed else []
    if check := result.check:
        rows.append(("check", "good" if check.passed else "bad", check.summary))
        ending = () if check.passed else check.output.splitlines()[-_OUTPUT_LINES_SHOWN:]
        rows += [("", "faint", line[:200]) for line in ending]
    if judge := result.judge:
        said = f"{judge.model} {'agrees' if judge.agrees else 'disagrees'}. {judge.reason}"
        rows.append(("judge", "good" if judge.agrees else "bad", " ".join(said.split())))
    if proof := result.verification:
        rows += [("proved", "good", line) for line in proof.proved]
        rows += [("failed", "bad", line) for line in proof.failed]
        rows += [("not proved", "warn", line) for line in proof.unproved]
    rows += [("refused", "warn", line) for line in result.refused]
    rows += [("proposed", "warn", f"git apply {path}") for path in result.proposals]
    rows += [("caveat", "warn", line) for line in result.caveats]
    for label, style, line in rows:
        say("  ", Styled(f"{label:<12}", style), line)
    counts = {"turn": result.turns, "step": result.steps, "token": result.tokens}
    cost = "cost unknown" if result.usd is None else dollars(result.usd)
    spent = [*(counted(count, noun) for noun, count in counts.items()), cost]
    say(Styled(f"{', '.join(spent)}, {duration(result.seconds)}", "faint"))
    undo = f", or take it back with `atlas undo --session {result.session}`" * bool(result.changed)
    if result.status is not Status.DONE:
        more = " --max-turns N" if result.stop is Stop.TURNS else ""
        say(f"Go on with `atlas goal resume {result.session}{more}`{undo}.")
        if result.check and result.check.taken_back and not result.check.passed:
            say("If `atlas g diff` shows that those edits are right, add --allow-check-edits.")
    elif undo:
        say(f"Review it with `atlas g diff`{undo}.")


def _headline(result: GoalResult) -> list[Text]:
    if result.status is Status.FAILED:
        return [Styled("NOT REACHED", "bad"), f"  {result.reason}"]
    if result.status is Status.BLOCKED:
        return [Styled("BLOCKED", "warn"), f"  {result.reason}"]
    if not result.checked_by:
        return [Styled("UNCHECKED", "warn"), "  the agent claims it. There was no check or judge."]
    words = {"check": "the check passes", "judge": "the judge agrees"}
    return [
        Styled("REACHED", "good"),
        f"  {' and '.join(map(words.__getitem__, result.checked_by))}",
    ]
