"""A lens as it is stored and used: a weight for each count of a change's shape."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlasd.orchestrate.lens.shape import FORMAT, Shape

FEATURES = tuple(field.name for field in fields(Shape))
_TRAIN_AGAIN = "Make a new one with `atlas lens train`."


@dataclass(frozen=True)
class Lens:
    """Only the order of its scores means anything."""

    weights: Mapping[str, float]
    trained_at: float
    tasks: frozenset[str]
    digests: frozenset[str]
    """The tasks and the changes that it learned from. No trial may use them."""

    def score(self, shape: Shape) -> float:
        """Higher is better."""
        pairs = zip(FEATURES, features(shape), strict=True)
        return sum(self.weights[name] * value for name, value in pairs)


def features(shape: Shape) -> list[float]:
    """Logarithms, so that one huge change does not outweigh the rest."""
    return [math.log1p(getattr(shape, name)) for name in FEATURES]


def save_lens(repo: Repo, lens: Lens) -> None:
    """Replace the repository's lens."""
    document = json.dumps({"format": FORMAT, **asdict(lens)}, default=sorted, indent=1)
    write_atomically(_path(repo), document.encode())


def load_lens(repo: Repo) -> Lens | None:
    """None if none was trained. One that cannot be used raises `AtlasError`."""
    try:
        stored = json.loads(_path(repo).read_bytes())
        if stored["format"] != FORMAT:
            raise AtlasError("It was trained by another version of Atlas.", _TRAIN_AGAIN)
        weights = {name: float(stored["weights"][name]) for name in FEATURES}
        if not all(map(math.isfinite, weights.values())):
            raise ValueError
        learned = (frozenset(stored["tasks"]), frozenset(stored["digests"]))
        return Lens(weights, float(stored["trained_at"]), *learned)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise AtlasError(f"{_path(repo)} is damaged.", _TRAIN_AGAIN) from None


def _path(repo: Repo) -> Path:
    return repo.state_dir / "lens.json"
