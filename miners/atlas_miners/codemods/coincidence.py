"""Telling a habit from edits that only look alike.

Three sessions that each add `-> None` to a function have no rule in mind: the edit depends on
something that the pattern does not show. Replay cannot see that. The code passed over shows it.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from atlas_miners.codemods.codemod import METAVARIABLE, Codemod, RejectedError, Rule
from atlas_miners.codemods.sweep import Sources
from atlas_store.words import counted

_NAME = re.compile(r"[^\W\d]\w*")


def refuse_coincidence(
    codemod: Codemod, sources: Sources, paths: Collection[str], made: int
) -> None:
    """Raise `RejectedError` for a rule that retires nothing, and was made less often than not.

    `made` is how many such edits were kept, and `paths` are their files.
    """
    if all(map(_retires_a_name, codemod.rules)):
        return
    left = sum(
        len(rule.find(source.root))
        for source in replace(sources, under=sorted(paths)).candidates(codemod.rules)
        for rule in codemod.rules_for(source.language.name)
    )
    if left >= made:
        raise RejectedError(
            f"it is no habit: the edit was made {made} times, and not at "
            f"{counted(left, 'other match', 'other matches')} in the same files"
        )


def _retires_a_name(rule: Rule) -> bool:
    """As `$A.warn` to `$A.warning` does. A bare name may be any variable, so it does not count."""
    if not rule.patterns or any(_NAME.fullmatch(each.strip()) for each in rule.patterns):
        return False
    old, new = (METAVARIABLE.sub(" ", side) for side in (" ".join(rule.patterns), rule.fix))
    return bool(set(_NAME.findall(old)) - set(_NAME.findall(new)))
