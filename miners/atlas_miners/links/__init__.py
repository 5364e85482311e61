"""Resolving a file's references to the definitions that they mean."""
