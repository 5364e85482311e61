"""A name for a model as it behaves today, which its provider's name for it is not. A heuristic.

The evidence is static (provider, address, name, the version that the server reports) and a probe.
What is known of a binding lies in one file of `$ATLAS_HOME`, and is good for a day.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.locks import Lock
from atlasd.models import probe
from atlasd.models.binding import Binding
from atlasd.models.probe import Sample

FORMAT = 1
FRESH_SECONDS = 24 * 3600
_PRINTS_KEPT = 10
_FOLDER = f"models/v{FORMAT}"
_LOOK_AGAIN_SECONDS = 0.1


@dataclass(frozen=True)
class Fingerprint:
    """One state of a model, with the samples by which it is known again."""

    id: str
    first_seen: float
    samples: tuple[Sample, ...]


@dataclass(frozen=True)
class Probed:
    """What the probes of a binding have found."""

    at: float
    prints: tuple[Fingerprint, ...]
    """The present one first. The others are kept, since a provider may roll a change back."""
    versions: tuple[str, ...]
    """Those that the last probe took into account."""

    @property
    def fingerprint(self) -> Fingerprint:
        return self.prints[0]

    def is_fresh(self, now: float) -> bool:
        return 0 <= now - self.at < FRESH_SECONDS

    def covers(self, version: str) -> bool:
        """Whether a reported version is no news. Some servers report another with each answer."""
        return version in self.versions or len({s.version for s in self.fingerprint.samples}) > 1


def unprobed(binding: Binding, version: str) -> str:
    """The fingerprint from static evidence alone."""
    return _name(binding, version)


def last_probed(binding: Binding) -> Probed | None:
    """What is on file, however old. A damaged file counts as none."""
    try:
        stored = json.loads(_file(binding).read_bytes())
        first, *rest = (
            Fingerprint(each["id"], each["first_seen"], tuple(Sample(**s) for s in each["samples"]))
            for each in stored["prints"]
        )
        return Probed(float(stored["at"]), (first, *rest), tuple(stored["versions"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def run_probe(
    binding: Binding, sample: Callable[[], Sample], now: float, reported: Sequence[str] = ()
) -> Probed:
    """Sample the model, decide which fingerprint it has, and put that on file."""
    before = last_probed(binding)
    known = before.prints if before else ()
    samples: list[Sample] = []
    for wanted in probe.ROUNDS if known else (probe.SAMPLES,):
        samples += [sample() for _ in range(wanted - len(samples))]
        if known and not probe.looks_changed(known[0].samples, samples):
            break
    present = next((each for each in known if not probe.has_changed(each.samples, samples)), None)
    if present is None:
        name = _name(binding, probe.habits(samples))
        if any(each.id == name for each in known):
            name = _name(binding, [name, now])
        present = Fingerprint(name, now, tuple(samples[: probe.SAMPLES]))
    prints = (present, *(each for each in known if each is not present))[:_PRINTS_KEPT]
    # Without those of the same day, two rare versions would take turns at causing a probe.
    same_day = before.versions if before and before.is_fresh(now) and known[0] is present else ()
    versions = {*reported, *same_day, *(each.version for each in samples)}
    probed = Probed(now, prints, tuple(sorted(versions)))
    home_folder(_FOLDER)
    write_atomically(_file(binding), json.dumps(asdict(probed)).encode())
    return probed


@contextmanager
def sole_prober(binding: Binding, check: Callable[[], None]) -> Iterator[None]:
    """Keep other threads and processes from paying for the same probe. `check` ends the wait."""
    lock = Lock(home_folder(_FOLDER) / f"{binding.identity}.lock")
    while not lock.acquire(_LOOK_AGAIN_SECONDS):
        check()
    try:
        yield
    finally:
        lock.release()


def _name(binding: Binding, evidence: object) -> str:
    digest = hashlib.sha256(json.dumps([FORMAT, binding.identity, evidence]).encode())
    return f"fp-{digest.hexdigest()[:12]}"


def _file(binding: Binding) -> Path:
    return atlas_home() / _FOLDER / f"{binding.identity}.json"
