"""Recalls: find what a model wrote, verify it again, and mend what fails."""
