"""The Trust Ladder: what agents have earned on each path."""

from atlas_receipts.trust.ladder import Ladder, evaluate_trust
from atlas_receipts.trust.policy import Scope, Tier

__all__ = ["Ladder", "Scope", "Tier", "evaluate_trust"]
