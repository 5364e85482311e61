"""Working out which verb a word means."""

from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from atlas_store import git
from atlas_store.errors import UsageError

VERBS = {
    "status": ("s", "st", "state"),
    "diff": ("d", "di", "changes"),
    "log": ("l", "lg", "history"),
    "commit": ("ci",),
    "undo": ("uncommit",),
    "branches": ("b", "br", "branch"),
}
"""Each verb with its other names."""
_WRITING = {"commit", "undo"}
_NAMES = {name: verb for verb, others in VERBS.items() for name in (verb, *others)}
_LIKENESS = 0.65


class Meaning(NamedTuple):
    """The verb that a word stands for."""

    verb: str
    is_guess: bool


def meaning_of(word: str) -> Meaning:
    """The verb that is named, begun or misspelt. One that changes anything is never guessed."""
    typed = word.lower()
    if typed in _NAMES:
        return Meaning(_NAMES[typed], is_guess=False)
    choices = f"The verbs are {', '.join(VERBS)}."
    # `stash` is no misspelling of `status`.
    if typed in git.run(Path("/"), "--list-cmds=main").decode(errors="replace").split():
        raise UsageError(f"`atlas g` has no {typed}.", f"Use `git {typed}`. {choices}")
    begun = [name for name in _NAMES if typed and name.startswith(typed)]
    near = begun or get_close_matches(typed, [name for name in _NAMES if name[2:]], 1, _LIKENESS)
    if near and _NAMES[near[0]] not in _WRITING:
        return Meaning(_NAMES[near[0]], is_guess=True)
    cause = f"There is no verb {word!r}, so nothing was done."
    raise UsageError(cause, f"Did you mean `atlas g {_NAMES[near[0]]}`?" if near else choices)
