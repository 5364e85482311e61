"""`atlas lens`: the learned scorer that breaks ties in `atlas run --best-of`."""

import click

from atlas_store.repo import Repo
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.orchestrate.lens.standing import LensStatus, lens_status, train_lens


@click.group(epilog=examples("atlas lens train", "atlas lens status"))
def command() -> None:
    """Learn from your verdicts which of two equally proved changes is better.

    The lens only breaks ties in `atlas run --best-of`, and only while it beats the plain ranking
    on verdicts that it did not learn from.
    """


@command.command(epilog=examples("atlas lens train"))
@json_option
def train(as_json: bool) -> None:
    """Fit the lens to ratings, undos and the benchmark's results.

    Exits 3 if there are too few of them.
    """
    _show(train_lens(Repo.discover()), as_json=as_json)


@command.command(epilog=examples("atlas lens status --json"))
@json_option
def status(as_json: bool) -> None:
    """Say whether the lens is on, and why."""
    _show(lens_status(Repo.discover()), as_json=as_json)


def _show(found: LensStatus, *, as_json: bool) -> None:
    lens = found.lens
    if as_json:
        told = {"on": found.is_on, "reason": found.reason, "verdicts": found.verdicts}
        told |= {"trained_at": lens and lens.trained_at, "weights": lens and lens.weights}
        print_json({**told, "trial": found.trial})
        return
    say(Styled("ON", "good") if found.is_on else Styled("OFF", "warn"), "  ", found.reason)
    say()
    table([(of, f"{n['good']} good", f"{n['bad']} bad") for of, n in found.verdicts.items()])
    if lens and found.is_on:
        strongest = sorted(lens.weights.items(), key=lambda item: -abs(item[1]))
        say("\n  weights  ", ", ".join(f"{name} {weight:+.2f}" for name, weight in strongest))
    if not found.is_on:
        say("\nAdd verdicts with `atlas session rate good|bad`, then run `atlas lens train`.")
