"""A private benchmark: tasks mined from history, attempts at them, and what those show."""
