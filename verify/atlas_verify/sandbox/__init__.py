"""Running a project's code so that it cannot alter, read or reach what it has no need of."""

from atlas_verify.sandbox.box import Sandbox
from atlas_verify.sandbox.grants import Grants
from atlas_verify.sandbox.processes import Finished, Worker
from atlas_verify.sandbox.support import Kind, Support, has_overlays, probe

__all__ = ["Finished", "Grants", "Kind", "Sandbox", "Support", "Worker", "has_overlays", "probe"]
