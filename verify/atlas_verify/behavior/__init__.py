"""Running the old and the new version of each changed Python function side by side."""

from atlas_verify.behavior.recordings import recorder_for

__all__ = ["recorder_for"]
