"""The hooks of other coding agents. What differs between them is the table in `dialects`."""
