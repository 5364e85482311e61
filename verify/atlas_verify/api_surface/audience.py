"""Which files are meant for users, judged by their paths and the user's settings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_miners.roles import is_test
from atlas_store.patterns import any_covers

_SIDELINES = re.compile(
    r"""(^|/)(\.[^/]+ | _*(examples?|samples?|demos?|docs?|scripts?|tools|fixtures|mocks)_*
      | bench(es|marks?)? | e2e | fuzz | play(ground)? | xtask | ci | tests?[-_][^/]+
      | [^/]+[-_](tests?|examples?) | _?vendor(ed)? | third[-_]party | node_modules)/""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Audience:
    """The settings `receipts.public_modules` and `receipts.private_modules`."""

    public: Sequence[str] = ()
    private: Sequence[str] = ()

    def lists(self, path: str) -> bool:
        """Whether the user calls a file public."""
        return self.admits(path, by_convention=False)

    def hides(self, path: str) -> bool:
        """Whether the user calls a file private."""
        return any_covers(self.private, path)

    def admits(self, path: str, *, by_convention: bool) -> bool:
        """Whether a file is public: by the settings where they speak, else by convention."""
        if self.hides(path):
            return False
        return any_covers(self.public, path) if self.public else by_convention


def is_sideline(path: str) -> bool:
    """Whether a path leads to tests, examples, docs, scripts or other people's code."""
    return is_test(path) or _SIDELINES.search(path) is not None
