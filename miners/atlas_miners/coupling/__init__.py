"""Which files belong with a file, and why."""

from atlas_miners.coupling.related import Reason, ReasonKind, Related, Relative, find_related

__all__ = ["Reason", "ReasonKind", "Related", "Relative", "find_related"]
