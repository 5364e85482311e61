"""Vectors of the passages of source files: making them, keeping them apart by model, reading them.

`reading` and `signal` need numpy, which is slow to import, so this package does not import them.
"""
