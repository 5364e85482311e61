"""The Trust Ladder: what agents have earned on each path.

This imports nothing, because hooks read `tiers` and must start at once.
"""
