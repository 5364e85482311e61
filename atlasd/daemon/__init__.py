"""The background process: one for each repository. It makes things faster, never possible."""
