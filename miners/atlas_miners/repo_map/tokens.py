"""Counting tokens without a tokenizer, erring on the high side."""

import math
import re

_PIECE = re.compile(rb"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|^ +|[^ ]")
_BYTES_PER_TOKEN = 3.5


def line_tokens(line: str) -> int:
    """What a line and its line break cost. Each digit, mark and byte beyond ASCII counts as one."""
    encoded = line.encode() + b"\n"
    return max(len(_PIECE.findall(encoded)), math.ceil(len(encoded) / _BYTES_PER_TOKEN))
