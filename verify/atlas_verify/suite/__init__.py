"""A project's own tests and commands, run on a change and on its base."""

from atlas_verify.suite.results import Outcome, Recorder, Side, SuiteRun, TestResult
from atlas_verify.suite.suites import Suites

__all__ = ["Outcome", "Recorder", "Side", "SuiteRun", "Suites", "TestResult"]
