"""Putting Atlas into a repository, and taking it out again."""
