"""`$ATLAS_HOME/coach.json`: what the user was told and has dismissed, in any repository."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from atlas_store.errors import AtlasError
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.formats import refuse_newer
from atlas_store.locks import holding

FORMAT = 1
REST_SECONDS = 7 * 86400
_LOCK_SECONDS = 30


@dataclass(frozen=True)
class Tip:
    """One kind of the catalogue, as it was found in a session."""

    kind: str
    agent: str
    session: str
    evidence: str
    given_at: float


@dataclass
class Memory:
    """Its tips are kept for good, since a session may be taken up again much later."""

    tips: list[Tip] = field(default_factory=list)
    dismissed: list[str] = field(default_factory=list)
    reflected_in: str | None = None
    """The last week in which the model was called."""
    focus: Tip | None = None
    """What it chose then."""

    def is_current(self, tip: Tip, now: float) -> bool:
        return now - tip.given_at < REST_SECONDS and tip.kind not in self.dismissed

    def focus_at(self, now: float) -> Tip | None:
        return self.focus if self.focus and self.is_current(self.focus, now) else None

    def rests_until(self, kind: str, now: float) -> float | None:
        """When a kind may be given again, unless it may now."""
        ends = (tip.given_at + REST_SECONDS for tip in self.tips if tip.kind == kind)
        return max((end for end in ends if end > now), default=None)


def read_memory() -> Memory:
    """An empty one at first."""
    path = atlas_home() / "coach.json"
    try:
        stored = json.loads(path.read_bytes())
        refuse_newer(path, stored.pop("format"), FORMAT)
        focus = stored["focus"] and Tip(**stored["focus"])
        return Memory(**stored | {"tips": [Tip(**tip) for tip in stored["tips"]], "focus": focus})
    except FileNotFoundError:
        return Memory()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise AtlasError(f"{path} is damaged.", "Delete it, and dismiss tips anew.") from None


@contextmanager
def changing_memory() -> Iterator[Memory]:
    """The memory, which is saved at the end of the block if it has changed."""
    with holding(home_folder() / "coach.lock", "the coach's tips", _LOCK_SECONDS):
        memory = read_memory()
        before = asdict(memory)
        yield memory
        if asdict(memory) != before:
            text = json.dumps({"format": FORMAT, **asdict(memory)})
            write_atomically(atlas_home() / "coach.json", text.encode(), mode=0o600)
