"""What a run has beyond its primitive tools: Atlas's queries, skills, MCP servers and hooks.

A run gets them from `opening`. This imports nothing, so that `atlas skills` starts at once.
"""
