"""`atlas canary`."""

from datetime import date
from pathlib import Path

import click

from atlas_store.config import Config
from atlas_store.errors import Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted, iso
from atlasd.bench.environments import is_approved
from atlasd.bench.tasks import ENOUGH_TASKS, stored_tasks
from atlasd.canary import card, records
from atlasd.canary.alerts import Alert, State
from atlasd.canary.status import all_alerts, find_alert, watched_models
from atlasd.cli.canary_text import show_alert, show_alerts, show_model
from atlasd.cli.options import (
    config_for,
    examples,
    json_option,
    out_option,
    write_out,
    yes_option,
)
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.cli.progress import showing_progress
from atlasd.models.usage import dollars

_LOW_CONFIDENCE = f"Low confidence: with under {ENOUGH_TASKS} tasks, an alert reroutes nothing."


@click.group(
    invoke_without_command=True,
    epilog=examples("atlas config set canary.enabled true", "atlas canary status"),
)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """Notice when a model silently gets worse, by trying it on a few tasks each night.

    The tasks come from `atlas bench mine`. With no subcommand, this is `status`.
    """
    if ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"as_json": as_json}}
    else:
        ctx.invoke(status, as_json=as_json)


@command.command(epilog=examples("atlas canary status"))
@json_option
def status(as_json: bool) -> None:
    """Show the slice, and how each bound model has done on it."""
    repo, config = _here()
    settings, chosen = config["canary"], records.last_slice(repo)
    tasks = sum(is_approved(repo, config, task.setup) for task in stored_tasks(repo))
    models, spent = watched_models(repo, config), records.spent_on(repo, date.today().isoformat())
    if as_json:
        sliced = chosen and {"id": chosen.id, "since": chosen.night, "tasks": chosen.tasks}
        limits = {"enabled": settings["enabled"], "max_cost": settings["max_cost"], "spent": spent}
        size = {"benchmark_tasks": tasks, "low_confidence": tasks < ENOUGH_TASKS}
        print_json({**limits, **size, "slice": sliced, "models": models})
        return
    money = f"{dollars(spent)} of {dollars(settings['max_cost'])} spent tonight"
    say(Styled("ON" if settings["enabled"] else "OFF", "strong"), f"  {money}")
    part = f"; slice {chosen.id} holds {len(chosen.tasks)} of them" if chosen else ""
    say(f"  The benchmark has {counted(tasks, 'usable task')}{part}.")
    if 0 < tasks < ENOUGH_TASKS:
        say("  ", Styled(_LOW_CONFIDENCE, "warn"))
    for model in models:
        show_model(model)
    steps = {
        "Bind a model: `atlas models roles` says how.": not models,
        "Mine more tasks with `atlas bench mine`.": tasks < ENOUGH_TASKS,
        "Run it nightly with `atlas config set canary.enabled true`.": not settings["enabled"],
        "See the evidence with `atlas canary alerts`.": any(each.alert for each in models),
    }
    if wanted := [step for step, applies in steps.items() if applies]:
        say("\n", "\n".join(wanted))


@command.command(epilog=examples("atlas canary run"))
@json_option
@click.pass_context
def run(ctx: click.Context, as_json: bool) -> None:
    """Do what is left of tonight's run, within what is left of tonight's cap.

    Exits with 1 while an alert is open, and with 3 if nothing could be judged.
    """
    from atlasd.canary.night import run_night

    repo, config = _here()
    say(f"Tonight's runs may cost {dollars(config['canary']['max_cost'])} in all.", err=True)
    with showing_progress() as progress:
        night = run_night(repo, config, progress)
    alerted = [each for each in night.models if each.alert]
    if alerted:
        code, verdict = Exit.FAILED, Styled("ALERT", "bad")
    elif any(turn.judged for turn in night.turns):
        code, verdict = Exit.OK, Styled("NO ALERT", "good")
    else:
        code, verdict = Exit.UNCHECKED, Styled("UNCHECKED", "warn")
    if as_json:
        print_json(night)
        ctx.exit(code)
    say(verdict, f"  slice {night.slice}, {dollars(night.spent)} spent on {night.night}\n")
    scores = [f"passed {t.passed} of {t.judged}" if t.judged else "not judged" for t in night.turns]
    table([(t.model, score, t.note) for t, score in zip(night.turns, scores, strict=True)])
    if night.low_confidence:
        say("\n", _LOW_CONFIDENCE)
    for each in alerted:
        say(f"\n{each.model}: {each.response}. See `atlas canary alerts {each.alert}`.")
    ctx.exit(code)


@command.command(epilog=examples("atlas canary alerts", "atlas canary alerts --share DA-1a2b3c"))
@click.argument("name", metavar="[ID]", required=False)
@click.option("--share", metavar="ID", help="Write a card in Markdown that is safe to publish.")
@out_option("Where the card goes.  [default: ID.md]")
@yes_option
@json_option
def alerts(name: str | None, share: str | None, out: Path | None, yes: bool, as_json: bool) -> None:
    """List the alerts, latest first, or show one with its facts and inferences."""
    repo, config = _here()
    if (share and name) or (out and not share):
        raise UsageError("A card is asked for as `--share ID [--out FILE]`.", "Give only those.")
    if share is not None:
        alert = find_alert(repo, config, share)
        path = out or Path(f"{alert.id}.md")
        write_out(path, card.card(alert), yes=yes)
        if as_json:
            print_json({"id": alert.id, "path": path})
        else:
            say(f"Wrote {path}. It names no repository, task, path or address. Nothing was sent.")
        return
    found = all_alerts(repo)[::-1] if name is None else [find_alert(repo, config, name)]
    if as_json:
        print_json({"alerts": [*map(_as_json, found)]})
    elif name is None:
        show_alerts(found)
    else:
        show_alert(found[0])


@command.command(epilog=examples("atlas canary override editor"))
@click.argument("name", metavar="[ALERT|ROLE|FINGERPRINT]", required=False)
@click.option("--undo", is_flag=True, help="Take an override back.")
@json_option
def override(name: str | None, undo: bool, as_json: bool) -> None:
    """Accept a drifted model: end its reroute and its cap for as long as its fingerprint stays.

    The name may be left out where only one alert is open.
    """
    from atlasd.canary import response

    repo, config = _here()
    alert = _only_alert(repo, undo) if name is None else find_alert(repo, config, name)
    response.override(repo, alert, undo=undo)
    alert = find_alert(repo, config, alert.id)
    if as_json:
        print_json(_as_json(alert))
    elif undo:
        say(f"{alert.id} is open again{', and its reroute is back' * alert.is_in_force}.")
    else:
        say(Styled("OVERRIDDEN", "warn"), f"  {alert.evidence.model} is not rerouted or capped")
        say("  A further fall raises an alert, which acts only under another fingerprint.")
        say(f"\nTake it back with `atlas canary override --undo {alert.id}`.")


def _here() -> tuple[Repo, Config]:
    repo = Repo.discover()
    return repo, config_for(repo, "canary", "roles")


def _only_alert(repo: Repo, overridden: bool) -> Alert:
    state = State.OVERRIDDEN if overridden else State.OPEN
    found = [each for each in all_alerts(repo) if each.state is state]
    if len(found) != 1:
        cause = f"{'More than one' if found else 'No'} alert is {state}."
        raise UsageError(cause, "Name one that `atlas canary alerts` lists.")
    return found[0]


def _as_json(alert: Alert) -> dict[str, object]:
    return {
        "id": alert.id,
        "state": alert.state,
        "in_force": alert.is_in_force,
        "low_confidence": not alert.evidence.is_confirmed,
        "evidence": alert.evidence,
        "facts": card.facts(alert),
        "inferences": card.inferences(alert.evidence),
        "events": [
            {"kind": e.kind, "at": iso(e.at), **({} if e.kind is records.Kind.ALERT else e.detail)}
            for e in alert.events
        ],
    }
