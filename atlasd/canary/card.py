"""An alert in words, with what was measured kept apart from what is inferred."""

import re

from atlas_store.words import counted
from atlasd.bench.tasks import ENOUGH_TASKS
from atlasd.canary.alerts import Alert, Evidence
from atlasd.canary.measures import BY_KEY, Shift
from atlasd.canary.records import Kind
from atlasd.text import printable

FACTS, INFERENCES = "Measured facts", "Inferences, not measured"
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|]")


def facts(alert: Alert) -> list[str]:
    """Each is a sentence."""
    evidence = alert.evidence
    before, after = (each or "unknown" for each in evidence.fingerprints)
    change = f"stayed {after}" if before == after else f"changed from {before} to {after}"
    lines = [
        f"Compared: the {evidence.nights} nights from {evidence.onset} to {evidence.night} with the"
        f" {evidence.baseline_nights} before them, each task with itself.",
        *(f"Moved: {_told(each)}." for each in evidence.moved),
        *(f"Not beyond its threshold: {_told(each)}." for each in evidence.others),
        f"The model's fingerprint {change}.",
        "Atlas's version and the settings of the role and the agent "
        + ("changed in that time." if evidence.setup_changed else "stayed the same."),
        f"The private benchmark had {counted(evidence.benchmark_tasks, 'task')}.",
    ]
    if recovery := alert.last(Kind.RECOVERY):
        lines.append(
            f"From {recovery.detail['since']} on, it measured close to its baseline again."
        )
    return lines


def inferences(evidence: Evidence) -> list[str]:
    """What the facts suggest, and how far."""
    before, after = evidence.fingerprints
    if before != after:
        lines = ["A changed fingerprint suggests that the provider updated the model."]
    else:
        lines = ["An unchanged fingerprint suggests serving or config drift, not a new model."]
    lines.append(
        "A fingerprint is a heuristic: it can miss an update, and it can change without one."
        if evidence.probed
        else "The probe is off, so the fingerprint knows only the version that the server reports."
    )
    if evidence.setup_changed:
        lines.append("The cause may be the change in Atlas or its settings, and not the model.")
    lines.append(
        f"The change most likely began on {evidence.onset}. It may be chance, and a few tasks from"
        " one repository say little of the model's other work."
    )
    if not evidence.is_confirmed:
        lines.append(f"Low confidence: the benchmark had fewer than {ENOUGH_TASKS} tasks.")
    return lines


def card(alert: Alert) -> str:
    """Markdown that may be published: it names no repository, task, path or address."""
    model = _MARKUP.sub(r"\\\g<0>", " ".join(printable(alert.evidence.model).split()))
    lines = [f"# Drift alert {alert.id}: {model}", "", f"Raised on {alert.evidence.night}."]
    for heading, told in ((FACTS, facts(alert)), (INFERENCES, inferences(alert.evidence))):
        lines += ["", f"## {heading}", "", *(f"- {each}" for each in told)]
    return "\n".join(lines) + "\n"


def _told(shift: Shift) -> str:
    measure, over = BY_KEY[shift.measure], counted(shift.attempts, "attempt")
    if measure.shown(shift.before) == measure.shown(shift.after):
        return f"{measure.label} at {measure.shown(shift.after)} as before ({over})"
    return f"{shift} (z = {shift.z:+.1f}, {over})"
