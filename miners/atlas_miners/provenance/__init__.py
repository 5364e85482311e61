"""Which agent wrote a line: recorded as it edits, and found again by content.

This imports nothing, because an agent's hook must start at once.
"""
