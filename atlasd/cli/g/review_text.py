"""What `atlas g commit` found, for a person and as JSON."""

from atlas_store.words import counted
from atlasd import careful_text
from atlasd.cli.commands.sentinel import finding_json, show_reversals
from atlasd.cli.g.showing import one_line
from atlasd.cli.g.terrain_text import show_caveats, show_verdict
from atlasd.cli.output import Styled, say, table, warn
from atlasd.palette.review import Review
from atlasd.palette.slips import Slip

_SLIPS_SHOWN = 15
_SCARS_SHOWN = 3


def show_review(reviewed: Review) -> None:
    """A paragraph for each kind of finding. A change with none prints nothing."""
    show_caveats(reviewed.caveats)
    if slips := reviewed.slips:
        say(Styled("WARNING", "warn"), f"  {counted(len(slips), 'thing')} to look at\n")
        shown = slips[:_SLIPS_SHOWN]
        table([[_place(slip), one_line(slip.detail)] for slip in shown])
        if more := len(slips) - len(shown):
            say(f"  and {more:,} more, which --json lists")
        say()
    if reviewed.reversals:
        show_reversals(reviewed.reversals)
        say()
    if caution := reviewed.caution:
        show_verdict(caution)
        details = careful_text.details(caution, 0 if caution.proof.holds else _SCARS_SHOWN)
        say("\n", "\n".join(details), "\n")
    elif reviewed.failed_claims:
        warn(f"the receipt for this change did not pass: {', '.join(reviewed.failed_claims)}.")


def review_json(reviewed: Review) -> dict[str, object]:
    """The fields of `atlas g commit --json` that tell of the change."""
    return {
        "warnings": [slip._asdict() for slip in reviewed.slips],
        "reversals": [finding_json(each) for each in reviewed.reversals],
        "landmines": reviewed.landmines,
        "careful": reviewed.caution,
        "caveats": reviewed.caveats,
    }


def _place(slip: Slip) -> str:
    return one_line(f"{slip.path}:{slip.line}" if slip.line else slip.path)
