"""Which agent wrote a line: recorded as it edits, and found again by content."""

from atlas_miners.provenance.attribution import Contribution, contributions
from atlas_miners.provenance.edits import Author

__all__ = ["Author", "Contribution", "contributions"]
