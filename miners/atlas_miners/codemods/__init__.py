"""Muscle Memory: an edit that was made three times becomes a rule that makes it everywhere.

`edits` finds what changed, `clusters` and `templates` what the edits share, `synthesis` the rule,
and `gate` whether it may run. `rewriting` applies it. Nothing here writes to a source file.
"""
