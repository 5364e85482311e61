"""Everything that calls a model. The lower floors are handed small callables from here."""
