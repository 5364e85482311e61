"""Scar Tissue: the functions in which a repository has gone wrong before.

This imports nothing, because the git hook reads `known` and must start at once.
"""
