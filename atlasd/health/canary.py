"""What the canary has found. It calls no model: `atlas canary run` does that."""

from collections.abc import Iterator

from atlas_store.config import load_config
from atlas_store.repo import Repo
from atlasd.canary.status import all_alerts, watched_models
from atlasd.health.finding import Finding, Status


def check_canary(repo: Repo) -> Iterator[Finding]:
    """An open alert is told even where the canary has since been switched off."""
    config = load_config(repo)
    is_on, alerts = config["canary"]["enabled"], {each.id: each for each in all_alerts(repo)}
    for each in watched_models(repo, config) if is_on or alerts else ():
        if each.alert:
            evidence = alerts[each.alert].evidence
            verb = "has drifted" if evidence.is_confirmed else "may have drifted (low confidence)"
            detail = f"{each.model} {verb}: {evidence.summary}; {each.response}"
            fix = f"See `atlas canary alerts {each.alert}`."
            stuck = "" if is_on else " With canary.enabled off, no job looks for its recovery."
            yield Finding("canary", Status.WARN, detail, fix + stuck)
        elif is_on and each.state == "unchecked":
            last = each.nights[-1]
            detail = f"{each.model} could not be judged on {last.night}: {last.problem}"
            yield Finding("canary", Status.WARN, detail, "Run `atlas canary run`.")
        elif is_on:
            since = f"last tried on {each.nights[-1].night}" if each.nights else "not yet tried"
            yield Finding("canary", Status.OK, f"{each.model}: {each.state}, {since}")
