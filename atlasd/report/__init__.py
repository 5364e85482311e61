"""The report: one HTML page about the repository, to send to a team."""
