"""Careful mode in words. The git hook shows them too, so nothing heavy is imported."""

from collections.abc import Iterator
from dataclasses import replace

from atlas_receipts.careful.caution import Caution
from atlas_receipts.careful.proof import State
from atlas_store.words import a_few, counted
from atlasd.scars_text import headline, story

_LANDMINES_SHOWN = 5
_PROVE = "`atlas g commit --prove` makes a receipt for just what you commit."
_STEPS = {
    State.MISSING: "Run `atlas receipts`, or let `atlas g commit --prove` do it.",
    State.FAILED: "`atlas receipts show` says what to mend.",
    State.UNCHECKED: f"Make that check possible. Then {_PROVE}",
}


def summary(caution: Caution) -> str:
    """What is at stake, and how far it is proved."""
    causes = [counted(len(caution.landmines), "landmine")] if caution.landmines else []
    if scopes := [window.scope for window in caution.windows]:
        causes.append(f"{a_few(scopes)}, where an agent's change was reverted")
    joint = ";" if caution.proof.holds else ", and"
    return f"this change touches {' and '.join(causes)}{joint} {caution.proof.reason}"


def details(caution: Caution, scars_shown: int) -> Iterator[str]:
    """The landmines, with stories if any scars are to be shown, the windows and the reviewer."""
    for landmine in caution.landmines[:_LANDMINES_SHOWN]:
        yield f"  {headline(landmine)}"
        if scars_shown:
            yield from story(replace(landmine, experts=()), scars_shown)
    if more := caution.landmines[_LANDMINES_SHOWN:]:
        yield f"  and {len(more):,} more, which `atlas scars --diff` lists"
    for window in caution.windows[:_LANDMINES_SHOWN]:
        by = (window.reverted_by or "")[:10]
        yield f"  {window.scope} needs receipts until {window.until}, after the revert {by}"
    if caution.landmines:
        yield f"  {reviewer(caution)}"


def reviewer(caution: Caution) -> str:
    """Whom to ask."""
    if not (expert := caution.reviewer):
        return "No reviewer to suggest: the history shows nobody else who knows this code."
    return (
        f"Suggested reviewer: {expert.name} <{expert.email}> "
        f"({counted(expert.commits, 'commit')} here, the last on {expert.last_date})"
    )


def next_step(caution: Caution) -> str:
    """How to satisfy careful mode."""
    return _STEPS.get(caution.proof.state, _PROVE)
