"""A tier in a table."""

from atlas_receipts.trust.rules import Tier
from atlasd.cli.output import Styled


def tier_cell(tier: Tier) -> Styled:
    """The default tier is no news."""
    return Styled(tier, {Tier.T0: "warn", Tier.T1: "faint"}.get(tier, "good"))
