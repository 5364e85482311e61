"""Atlas for Python programs. The names in `__all__` are its one public Python interface.

Every type here is this package's own, so that the code beneath stays free to change.
"""

from atlasd.api._answers import (
    Attribution,
    Caller,
    Claim,
    Found,
    Hit,
    Impact,
    Landmine,
    Mutant,
    PolygraphReport,
    Receipt,
    Relative,
    Reversal,
    Scar,
    Trust,
)
from atlasd.api._asking import Approval, Gate, Limits, Question, Rejection
from atlasd.api._atlas import Atlas
from atlasd.api._errors import AtlasError, UsageError
from atlasd.api._events import (
    Event,
    Notice,
    Replied,
    Result,
    Started,
    StepEnded,
    StepStarted,
    Text,
    ToolAnswered,
    ToolCalled,
    Verified,
)
from atlasd.api._run import Run

__all__ = [
    "Approval",
    "Atlas",
    "AtlasError",
    "Attribution",
    "Caller",
    "Claim",
    "Event",
    "Found",
    "Gate",
    "Hit",
    "Impact",
    "Landmine",
    "Limits",
    "Mutant",
    "Notice",
    "PolygraphReport",
    "Question",
    "Receipt",
    "Rejection",
    "Relative",
    "Replied",
    "Result",
    "Reversal",
    "Run",
    "Scar",
    "Started",
    "StepEnded",
    "StepStarted",
    "Text",
    "ToolAnswered",
    "ToolCalled",
    "Trust",
    "UsageError",
    "Verified",
]
