"""The one agent loop, arranged in other ways: teams, goals, tasks, best-of-N and flows."""
