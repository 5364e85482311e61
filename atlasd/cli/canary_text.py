"""The canary's models and alerts, for a terminal."""

from collections.abc import Sequence

from atlas_store.words import counted, utc_day
from atlasd.canary.alerts import Alert, State
from atlasd.canary.card import FACTS, INFERENCES, facts, inferences
from atlasd.canary.measures import BASELINE_NIGHTS, BY_KEY
from atlasd.canary.records import Kind
from atlasd.canary.status import NIGHTS_TO_JUDGE, Watched
from atlasd.cli.output import Styled, say, table

_NIGHTS_SHOWN = 10
_STYLES = {"steady": "good", "learning": "strong", "drifted": "bad"}
_DEEDS = {
    Kind.ALERT: "raised",
    Kind.REROUTE: "the model is asked last, and its work on landmines is held at T1",
    Kind.RESTORE: "the reroute and the cap are lifted",
    Kind.RECALL: "a recall is proposed: `atlas recall resume {recall}`",
    Kind.RECOVERY: "recovered",
    Kind.OVERRIDE: "overridden for the fingerprint {fingerprint}",
    Kind.UNDO: "the override is taken back",
}


def show_model(model: Watched) -> None:
    """Its state, its last nights and its usual figures."""
    state = Styled(model.state.upper(), _STYLES.get(model.state, "warn"))
    known_as = ", ".join(filter(None, (*model.roles, model.fingerprint)))
    say("\n", state, f"  {model.model} ({known_as})")
    if model.alert:
        say(f"  {model.alert}: {model.response}")
    elif model.nights_counted < NIGHTS_TO_JUDGE:
        say(
            f"  It has {model.nights_counted} of the {NIGHTS_TO_JUDGE} nights that a verdict takes."
        )
    if nights := model.nights[-_NIGHTS_SHOWN:]:
        scores = " ".join(f"{each.passed}/{each.judged}" if each.judged else "-" for each in nights)
        say(f"  Passed, up to {nights[-1].night}: {scores}")
        if nights[-1].problem:
            say(f"  Not all was judged that night: {nights[-1].problem}")
    if model.measures:
        say(f"  Means over {counted(min(model.nights_counted, BASELINE_NIGHTS), 'night')}:")
    table([(BY_KEY[k].label, BY_KEY[k].shown(v)) for k, v in model.measures.items()], indent="    ")


def show_alerts(alerts: Sequence[Alert]) -> None:
    """A line for each."""
    if not alerts:
        say(Styled("NO ALERTS", "good"), "  `atlas canary status` shows what is watched")
        return
    still = sum(each.state is State.OPEN for each in alerts)
    say(Styled(counted(len(alerts), "alert"), "warn" if still else "strong"), f", {still} open\n")
    table([(a.id, _standing(a), a.evidence.model, a.evidence.summary) for a in alerts])
    say(f"\nSee the evidence with `atlas canary alerts {alerts[0].id}`.")


def show_alert(alert: Alert) -> None:
    """Facts, inferences, what was done, and what the user can do."""
    evidence, is_open = alert.evidence, alert.state is State.OPEN
    say(Styled(alert.id, "bad" if is_open else "strong"), f"  {evidence.model}: {_standing(alert)}")
    deeds = [f"{utc_day(e.at)}  {_DEEDS[e.kind].format_map(e.detail)}" for e in alert.events]
    parts = {FACTS: facts(alert), INFERENCES: inferences(evidence), "What was done": deeds}
    for heading, lines in parts.items():
        say("\n", Styled(heading, "strong"))
        table([[line] for line in lines])
    if is_open:
        say(f"\nIt ends when the model recovers, or with `atlas canary override {alert.id}`.")


def _standing(alert: Alert) -> str:
    return alert.state + ("" if alert.evidence.is_confirmed else ", low confidence")
