"""Making free text fit for a page that is sent to other people."""

import os
import re

from atlas_miners.likely_secrets import masked
from atlasd.text import printable

_LONGEST = 300
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}\b")
_PATH = re.compile(r"""(?:(?<![\w.])|(?<=-\w))(~|/[\w.-]+)/[^\s'"`),:;]*""")


def public(text: str) -> str:
    """Short, and without likely secrets, e-mail addresses or paths of this machine."""
    text = _PATH.sub(_without_path, _ADDRESS.sub("[address]", printable(masked(text))))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _without_path(found: re.Match[str]) -> str:
    """A route such as `/api/users` starts with no folder of this machine, and stays."""
    return "[path]" if found[1] == "~" or os.path.isdir(found[1]) else found[0]
