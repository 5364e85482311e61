"""The verbs of `atlas g`, a module each, and what they show alike."""
