"""`atlas review`."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from atlas_store.config import Config
from atlas_store.errors import AtlasError, Exit
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlasd.cli.options import (
    base_option,
    config_for,
    confirm,
    examples,
    json_option,
    python_option,
    yes_option,
)
from atlasd.cli.output import print_json, warn
from atlasd.cli.progress import showing_progress

if TYPE_CHECKING:
    from atlasd.models.asking import Models
    from atlasd.review.sitting import Sitting


@click.command(
    "review",
    epilog=examples(
        "atlas review 128", "atlas review 128 --auto --dry-run", "atlas review --local --base main"
    ),
)
@click.argument("pull", metavar="[PR]", required=False)
@click.option("--auto", is_flag=True, help="Fix, verify and commit unasked, on paths at T2 and up.")
@click.option("--dry-run", is_flag=True, help="Show every patch and reply, and change nothing.")
@click.option("--local", is_flag=True, help="Review the present change, with no forge.")
@click.option("--no-model", is_flag=True, help="Ask no model, even if one is bound.")
@click.option(
    "--accept",
    metavar="NAME",
    multiple=True,
    help="With --local: this symbol's API break is intended. May hold `*`.",
)
@base_option
@python_option
@yes_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    pull: str | None,
    auto: bool,
    dry_run: bool,
    local: bool,
    no_model: bool,
    accept: tuple[str, ...],
    base: str | None,
    python: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Address the unresolved threads of a GitHub pull request, given by its number or URL.

    It steps through them with you, then asks once before it pushes, replies and resolves. Exits 1
    if a thread is left, or with --local if a check finds a fault.
    """
    if local == (pull is not None):
        raise click.UsageError(
            "Name a pull request, as in `atlas review 42`, or review the present change with "
            "`atlas review --local`. One excludes the other."
        )
    if (auto or dry_run) if local else (base or accept):
        raise click.UsageError("--base and --accept need --local; --auto and --dry-run need a PR.")
    from atlasd.models.client import open_models

    repo = Repo.discover()
    config = config_for(repo, "github", "roles", "projects", "sandbox")
    models = None if no_model else open_models(repo, config)
    if pull is None:
        from atlasd.cli.review_local import review_change

        ctx.exit(review_change(repo, config, models, base, python, accept, as_json=as_json))
    from atlasd.cli import review_text

    repo.state_dir.mkdir(exist_ok=True)
    lock = Lock(repo.state_dir / "review.lock")
    if not lock.acquire():  # Two runs would each find a thread unanswered.
        raise AtlasError("Another `atlas review` is running in this clone.", "Wait for it to end.")
    ctx.call_on_close(lock.release)
    sitting = _begin(repo, config, pull, models, auto=auto, dry_run=dry_run)
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            review_text.show_opening(sitting)
            _decide(sitting, python, auto=auto)
            is_done = _publish(sitting, yes=yes)
    finally:
        if as_json:
            print_json(review_text.sitting_json(sitting))
        else:
            review_text.show_outcome(sitting)
    ctx.exit(Exit.OK if is_done and not sitting.undecided else Exit.FAILED)


def _begin(
    repo: Repo, config: Config, typed: str, models: "Models | None", *, auto: bool, dry_run: bool
) -> "Sitting":
    from atlasd.github import GitHub
    from atlasd.review.checkout import Checkout
    from atlasd.review.pulls import PullRequestPage
    from atlasd.review.sitting import Sitting

    page = PullRequestPage.named(replace(GitHub.of(config), tell=warn), repo, typed)
    checkout = Checkout.of(repo, page.read(), runs_hooks=not auto)
    return Sitting(checkout, config, page, models, is_dry=dry_run)


def _decide(sitting: "Sitting", python: str | None, *, auto: bool) -> None:
    from atlasd.cli.review_stepper import step_through
    from atlasd.cli.review_text import show_decision, show_thread
    from atlasd.review.autonomy import address

    if not auto:
        step_through(sitting)
        return
    for item in sitting.undecided:
        show_thread(sitting, item)
        with showing_progress() as progress:
            address(sitting, item, python, progress)
        show_decision(item)


def _publish(sitting: "Sitting", *, yes: bool) -> bool:
    """Returns whether nothing is held back."""
    from atlasd.cli.review_text import show_plan
    from atlasd.review.publishing import plan_of, publish

    if not (plan := plan_of(sitting)):
        return True
    show_plan(sitting, plan)
    if sitting.is_dry:
        return True
    if not confirm("Send all of this?", yes=yes):
        return False
    try:
        publish(sitting, plan)
    except AtlasError as error:
        error.fix += " Your decisions are kept, and a rerun posts nothing twice."
        raise
    is_answered = all(item.is_replied or item.is_resolved for item in plan.replies)
    return is_answered and all(item.is_resolved for item in plan.resolutions)
