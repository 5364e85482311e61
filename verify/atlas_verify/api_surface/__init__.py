"""Was anything public removed, or changed incompatibly? Source is only read, and never run."""

from atlas_verify.api_surface.audience import Audience
from atlas_verify.api_surface.report import Difference, Report, Unread
from atlas_verify.api_surface.run import compare_api

__all__ = ["Audience", "Difference", "Report", "Unread", "compare_api"]
