"""Children of a session, and the ways in which they work together."""
