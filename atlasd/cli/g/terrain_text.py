"""Landmines, tiers and careful mode, as `status`, `diff` and `commit` show them."""

from collections.abc import Iterable

from atlas_miners.scars.landmine import ALARMING, Landmine
from atlas_receipts.careful.caution import Caution
from atlasd import careful_text
from atlasd.cli.output import Styled, say
from atlasd.scars_text import headline, signs

_NAMED = 3


def landmine_cell(landmines: list[Landmine]) -> Styled:
    """`⚠⚠ Cart.total, ⚠ Cart.add`."""
    named = [f"{signs(each.level)} {each.symbol}" for each in landmines[:_NAMED]]
    more = f" and {len(landmines) - _NAMED} more" if landmines[_NAMED:] else ""
    return Styled(", ".join(named) + more, _style(landmines[0]) if landmines else "faint")


def show_caveats(caveats: Iterable[str]) -> None:
    """Quietly, on stderr: in a young or shallow clone they come with every call."""
    for caveat in caveats:
        say(Styled(caveat, "faint"), err=True)


def show_landmines(landmines: Iterable[Landmine]) -> None:
    """A line each."""
    for landmine in landmines:
        say("  ", Styled(headline(landmine), _style(landmine)))


def show_verdict(caution: Caution) -> None:
    """One line on whether careful mode is satisfied."""
    verdict = Styled("PROVED", "good") if caution.proof.holds else Styled("CAREFUL", "warn")
    say(verdict, f"  {careful_text.summary(caution)}")


def show_caution(caution: Caution | None, base: str | None = None) -> None:
    """Careful mode in brief, under output that names the landmines."""
    if caution:
        say()
        show_verdict(caution)
        if caution.landmines:
            say(careful_text.reviewer(caution))
        if not caution.proof.holds:
            say(f"Run `atlas receipts --base {base}`." if base else careful_text.next_step(caution))


def _style(landmine: Landmine) -> str:
    return "warn" if landmine.level >= ALARMING else "faint"
