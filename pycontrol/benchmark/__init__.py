"""Score methods against ground truth, in each weather."""

from pycontrol.benchmark.results import Results, Score
from pycontrol.benchmark.run import benchmark

__all__ = ["Results", "Score", "benchmark"]
