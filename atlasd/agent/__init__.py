"""The agent of Atlas: one loop, the tools that are handed to it, and the proof of its work."""
