"""Polygraph: would the tests notice if this change were wrong?"""

from atlas_verify.polygraph.outcomes import Baseline, RedTest, Status
from atlas_verify.polygraph.report import Report, Result, Verdict
from atlas_verify.polygraph.request import Request
from atlas_verify.polygraph.run import run_polygraph

__all__ = [
    "Baseline",
    "RedTest",
    "Report",
    "Request",
    "Result",
    "Status",
    "Verdict",
    "run_polygraph",
]
