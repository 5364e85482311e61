"""Is a command slower on a change than on its base?"""

from atlas_verify.speed.benchmark import Benchmark
from atlas_verify.speed.comparison import Comparison, Pace
from atlas_verify.speed.racing import Race, race

__all__ = ["Benchmark", "Comparison", "Pace", "Race", "race"]
