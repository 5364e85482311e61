"""What others say about who wrote a commit: git-ai, Agent Trace, Entire, and its own message."""

from atlas_miners.provenance.outside.credit import Credit, Grade, credit_for
from atlas_miners.provenance.outside.gathering import credits_in

__all__ = ["Credit", "Grade", "credit_for", "credits_in"]
