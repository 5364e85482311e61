"""Traces: where the time, the tokens and the money of a tree of sessions went."""
