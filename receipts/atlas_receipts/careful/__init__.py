"""Careful mode: what a change to a landmine needs before it is committed."""
