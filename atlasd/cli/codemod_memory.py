"""Plain `atlas compile`, and who reviews when the user is not there to."""

import sys
from collections.abc import Sequence
from functools import partial

from atlas_miners.codemods.review import Reviewer
from atlas_miners.codemods.states import State, Status, states
from atlas_miners.codemods.sweep import Sources
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.cli.codemod_text import ask_about_kind
from atlasd.cli.options import config_for
from atlasd.cli.output import Styled, print_json, say, table
from atlasd.cli.progress import showing_progress
from atlasd.codemods.advisers import JUDGE, Advisers

_STYLES = {Status.ACTIVE: "good", Status.REJECTED: "bad"}
_ORDER = (Status.ACTIVE, Status.SUSPENDED, Status.WAITING, Status.REJECTED)
_REJECTED_SHOWN = 10
_UNRIPE_SHOWN = 5


def compile_now(repo: Repo, as_json: bool) -> None:
    """Run the nightly job, and show every codemod."""
    from atlasd.codemods.nightly import run_nightly

    config = config_for(repo, "index", "projects", "codemods", "roles")
    advisers = Advisers.of(repo, config)
    with showing_progress() as progress:
        night = run_nightly(Sources(repo, config, progress=progress), advisers)
    found = states(repo)
    if as_json:
        models = {"calls": advisers.calls, "usd": advisers.budget.used.usd}
        print_json({"codemods": found, "run": night, "models": models})
        return
    say(f"{night.summary}.\n")
    show_spending(advisers)
    for each in night.unripe[:_UNRIPE_SHOWN]:
        say(Styled("Not learned", "faint"), f"  {each.reason} ({a_few(each.places)})")
    if found:
        show_states(found)
    else:
        say("No codemod yet. Make an edit in three places, then `atlas compile --from-worktree`.")


def show_states(found: Sequence[State]) -> None:
    """What is active first, then what waits, then the latest rejections, and the next step."""
    ranked = sorted(found, key=lambda each: (_ORDER.index(each.status), -(each.decided_at or 0)))
    hidden = max(sum(each.status is Status.REJECTED for each in found) - _REJECTED_SHOWN, 0)
    shown = ranked[: len(ranked) - hidden]
    table([[status_word(each.status), each.name, each.reason] for each in shown], indent="")
    if hidden:
        say(f"and {counted(hidden, 'earlier rejection')}, which --json lists")
    if waiting := [each for each in shown if each.status in (Status.SUSPENDED, Status.WAITING)]:
        say(f"\nReview one with `atlas compile review {waiting[0].name}`, or delete its file.")
    elif shown[0].status is Status.ACTIVE:
        say(f"\nRun one with `atlas do {shown[0].name}`.")


def status_word(status: Status) -> Styled:
    """In capitals and in its colour."""
    return Styled(status.upper(), _STYLES.get(status, "warn"))


def reviewer_for(advisers: Advisers, yes: bool, *, may_wait: bool = False) -> Reviewer:
    """The user if there is one, else the judge. With neither it is an error, unless `may_wait`."""
    is_alone = not yes and not sys.stdin.isatty()
    if is_alone and (may_wait or JUDGE in advisers.roles):
        return advisers.review
    return partial(ask_about_kind, yes=yes)


def show_spending(advisers: Advisers) -> None:
    """What the planner and the judge cost, if they were asked."""
    if advisers.calls:
        say(f"{advisers.spent}.", err=True)
