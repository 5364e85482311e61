"""Addressing the threads of a pull request, and reviewing a change with no forge."""
