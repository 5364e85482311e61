"""What a comment can never get, whatever it says and whatever a model makes of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from atlas_miners.roles import is_runnable_test
from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.tools.rewriting import as_seen, split
from atlasd.edits import Edit, RefusedError
from atlasd.edits.lines import differences
from atlasd.edits.places import writable_path
from atlasd.models.budget import Budget, Caps
from atlasd.review.patch import Patch
from atlasd.review.spots import Spot

MAX_TURNS = 12
MAX_USD = 0.50
MAX_UNPRICED_TOKENS = 200_000
MAX_CHANGED_LINES = 80
NEAR_LINES = 20
_SENTENCE_CHARACTERS = 200
_LEAVE_IT = "Do only what the commented lines need, or decline."
_PRIVATE = re.compile(
    r"(?i)(^|/)(\.env(\..*)?|\.(netrc|npmrc|pypirc)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|(secrets?|credentials)(\.(json|ya?ml|toml|ini|txt))?|.*\.(env|pem|key|p12|pfx))$"
)
_OBEYED = re.compile(
    r"(?i)(^|/)(\.[^/]+(/|$)|(makefile|dockerfile|jenkinsfile|justfile|codeowners|gemfile"
    r"|(atlas|agents|claude|gemini)\.md|(setup|conftest|noxfile)\.py|build\.rs|package\.json"
    r"|(pyproject|cargo)\.toml|tox\.ini|go\.mod|pom\.xml|requirements.*\.txt|.*\.(sh|gradle))$)"
)
"""Files that CI, an installer or an agent acts on."""
_REACHES = {
    "names an address": r"\b(?:https?|ftp|wss?)://[^\s\"')]+",
    "runs a command or code": r"\b(?:subprocess|child_process|os/exec|ProcessBuilder|getRuntime"
    r"|Command::new|__import__|importlib|curl|wget)\b|\b(?:system|[pP]open|spawn\w*|exec(?:[lv]\w*"
    r"|Sync|File)?|eval)\s*\(",
    "reads the environment or a secret": r"\b(?:environ|[gG]etenv|process\.env|ENV\[|env::var)"
    r"|\.(?:ssh|aws|netrc)\b|[\"'/]\.env\b",
    "uses the network": r"\b(?:socket|urllib|httpx|net/http|Net::HTTP)\b|\brequests\.|\bfetch\(",
}
# A mention, a reference that closes an issue, a link, markup, or a command to a bot or to CI.
_ACTIVE = re.compile(r"[@#<\[&\\]|://|www\.|^\W*[/!]|```|\bGH-\d|\w{40}", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d]\w{2,}")
_MASK = re.compile(r"\[hidden( key)?\]")


def new_budget(config: Config) -> Budget:
    """For one thread, or for the comments on a local change."""
    unpriced = min(MAX_UNPRICED_TOKENS, config["agent"]["max_unpriced_tokens"])
    return Budget(Caps(steps=MAX_TURNS, usd=MAX_USD, unpriced_tokens=unpriced))


@dataclass(frozen=True)
class Limits:
    """Those of one thread."""

    repo: Repo
    secrecy: Secrecy
    token: str
    path: str
    spot: Spot
    others: frozenset[str]
    """The files that may change besides the thread's own, and besides tests."""

    def hidden(self, text: str) -> str:
        """The text without GitHub's token, the environment's secrets, and any likely secret."""
        return str(self.secrecy.hidden(text.replace(self.token, "[hidden]")))

    @staticmethod
    def may_read(path: str) -> bool:
        """Whether a committed file may be shown to the model."""
        return not _PRIVATE.search(path)

    def check_path(self, path: str) -> None:
        """Raise `RefusedError` unless a patch may touch it."""
        is_related = path == self.path or path in self.others or is_runnable_test(path)
        if not (is_related and self.may_read(path) and writable_path(self.repo, path) == path):
            raise RefusedError(f"This thread may not change {path}.", _LEAVE_IT)

    def check(self, edit: Edit) -> None:
        """Raise `RefusedError` unless a thread may have this edit, be it with a person's leave."""
        self.check_path(edit.path)
        before, after = (as_seen(side or b"") for side in (edit.before, edit.after))
        if b"\0" in (edit.after or b""):
            raise RefusedError(f"{edit.path} would be binary.", _LEAVE_IT)
        added = "".join(new for _, _, new in _hunks(edit))
        if self.hidden(added) != added or len(_MASK.findall(after)) > len(_MASK.findall(before)):
            raise RefusedError(f"The patch puts a likely secret into {edit.path}.", _LEAVE_IT)

    def worries(self, patch: Patch) -> list[str]:
        """Why a person must see a patch. Each completes "the patch ..."."""
        hunks = [hunk for edit in patch.edits for hunk in _hunks(edit)]
        removed, added = "".join(old for _, old, _ in hunks), "".join(new for *_, new in hunks)
        found = [
            f"changes {path}, which tools act on" for path in patch.paths if _OBEYED.search(path)
        ]
        for what, pattern in _REACHES.items():
            if set(re.findall(pattern, added)) - set(re.findall(pattern, removed)):
                found.append(what)
        if len(split(removed)) + len(split(added)) > MAX_CHANGED_LINES:
            found.append(f"changes more than {MAX_CHANGED_LINES} lines")
        return [*found, *self._strays(patch)]

    def sentence(self, text: str) -> str:
        """A model's words if they are fit to post and to commit under, else nothing."""
        text = " ".join(text.split())
        is_plain = text.isprintable() and not _ACTIVE.search(text) and self.hidden(text) == text
        return text if is_plain and len(text) <= _SENTENCE_CHARACTERS else ""

    def _strays(self, patch: Patch) -> Iterator[str]:
        """Far from the comment, a change must follow from the near one, as an import does."""
        near = range(self.spot.first - NEAR_LINES, self.spot.last + NEAR_LINES + 1)
        hunks = [(edit.path, *hunk) for edit in patch.edits for hunk in _hunks(edit)]
        own = [hunk for hunk in hunks if hunk[0] == self.path and hunk[1] in near]
        names = {name for *_, old, new in own for name in _names_changed(old, new)}
        for path, line, old, new in (hunk for hunk in hunks if hunk not in own):
            is_new_test = is_runnable_test(path) and not old
            if not is_new_test and names.isdisjoint(_names_changed(old, new)):
                yield f"changes {path}:{line}, which has no tie to the commented lines"


def _hunks(edit: Edit) -> Iterator[tuple[int, str, str]]:
    """The first line, the removed text and the added text of each."""
    old, new = (split(as_seen(side or b"")) for side in (edit.before, edit.after))
    for each in differences(old, new):
        yield each.old.start + 1, "".join(old[each.old]), "".join(new[each.new])


def _names_changed(old: str, new: str) -> set[str]:
    return set(_NAME.findall(old)) ^ set(_NAME.findall(new))
