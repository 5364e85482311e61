"""Small wrong versions of a source file, each of which a good test would notice."""

from atlas_verify.polygraph.mutants.finding import Excused, Found, find_mutants
from atlas_verify.polygraph.mutants.mutant import Mutant

__all__ = ["Excused", "Found", "Mutant", "find_mutants"]
