"""Drift Canaries: notice when a bound model gets worse, and route work around it."""
