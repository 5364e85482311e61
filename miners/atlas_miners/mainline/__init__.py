"""The first-parent commits of a branch: what each one merged, touched and reverted."""
