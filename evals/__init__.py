"""Measurements of speed and quality. Run one as `python -m evals.NAME --help`."""
