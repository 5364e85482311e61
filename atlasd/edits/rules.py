"""When a person must be asked: the mode together with the tier. There is no I/O here."""

from enum import Enum, auto

from atlas_receipts.trust.rules import Tier
from atlasd.edits.permission import Mode


class Ruling(Enum):
    """What becomes of an edit or a command."""

    ALLOW = auto()
    ASK = auto()
    PROPOSE = auto()
    """The edit is saved as a patch, for a person to apply."""
    READ_ONLY = auto()
    """The command runs, and can change nothing."""
    REFUSE = auto()


def rule_on_edit(mode: Mode, tier: Tier, *, is_careful: bool) -> Ruling:
    """`tier` is the lowest of the paths."""
    if mode is Mode.PLAN:
        return Ruling.REFUSE
    if tier is Tier.T0:
        return Ruling.PROPOSE
    is_trusted = tier >= Tier.T2 and not is_careful
    return Ruling.ASK if mode is Mode.MANUAL and not is_trusted else Ruling.ALLOW


def rule_on_command(mode: Mode, *, is_confined: bool, is_sealed: bool, can_ask: bool) -> Ruling:
    """A sealed sandbox is one that config has not opened to a network, a port or a folder."""
    if mode is Mode.PLAN:
        return Ruling.READ_ONLY if is_sealed else Ruling.REFUSE
    if mode is Mode.BYPASS and is_confined:
        return Ruling.ALLOW
    if mode is Mode.ACCEPT_EDITS and is_sealed and not can_ask:
        return Ruling.READ_ONLY
    return Ruling.ASK
