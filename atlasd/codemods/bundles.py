"""Codemods as a signed in-toto statement in a DSSE envelope, to give to another repository."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from atlas_miners.codemods.review import Reviewer
from atlas_miners.codemods.rule_file import digest_of, loaded, path_of
from atlas_miners.codemods.states import Status, content_of, state_of
from atlas_miners.codemods.sweep import Sources
from atlas_miners.likely_secrets import find_secrets
from atlas_receipts.envelope import MAX_ENVELOPE_BYTES
from atlas_receipts.keyring import KnownKey
from atlas_receipts.keys import SigningKey
from atlas_receipts.statements import Kind
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.codemods.compiling import Outcome, review_again
from atlasd.codemods.offering import require_active
from atlasd.codemods.shelf import Shelved, shelved

PREDICATE_TYPE = "urn:atlas:codemods:v1"
MAX_CODEMODS = 100
_ASK_AGAIN = "Ask for a new one, made with `atlas compile export`."
_BUNDLE = Kind(
    PREDICATE_TYPE,
    "bundle of codemods",
    _ASK_AGAIN,
    lambda predicate: {name: text.encode() for name, text in predicate["codemods"].items()},
)


@dataclass(frozen=True)
class Bundle:
    """The files of some codemods by name, and who vouches for them."""

    signer: KnownKey
    files: Mapping[str, bytes]


def signed_bundle(repo: Repo, names: Sequence[str], key: SigningKey) -> bytes:
    """The bundle of some active codemods."""
    files = {name: _exportable(repo, name) for name in names}
    subjects = {f"{name}.yaml": text for name, text in files.items()}
    content = _BUNDLE.signed(subjects, {"codemods": files}, key)
    if len(files) > MAX_CODEMODS or len(content) > MAX_ENVELOPE_BYTES:
        limits = f"{MAX_CODEMODS} codemods and {MAX_ENVELOPE_BYTES:,} bytes"
        raise UsageError(f"A bundle holds at most {limits}.", "Name fewer.")
    return content


def open_bundle(path: Path, trusted: Sequence[KnownKey]) -> Bundle:
    """A bundle that is whole, and signed by a key that the user trusts."""
    signer, files = _BUNDLE.opened(path, trusted)
    if not 0 < len(files) <= MAX_CODEMODS:
        raise UsageError(f"{path} must hold 1 to {MAX_CODEMODS} codemods.", _ASK_AGAIN)
    return Bundle(signer, files)


def import_bundle(
    bundle: Bundle, sources: Sources, reviewer: Reviewer, *, replace: bool
) -> list[Outcome]:
    """Take each codemod through the gate. One that is rejected leaves no file and replaces none."""
    repo, arrivals = sources.repo, []
    for name, content in bundle.files.items():
        path_of(repo, name)
        codemod, digest = loaded(name, content, f"The bundle's {name}"), digest_of(content)
        arrivals.append(Shelved(codemod, digest, state_of(repo, name, digest)))
    if not replace and (others := [e.codemod.name for e in arrivals if _differs(repo, e)]):
        cause = f"There is another codemod here by the name of {a_few(others)}."
        raise UsageError(cause, "Rename its file, or pass --force.")
    outcomes = []
    for arrival in arrivals:
        # To import a codemod again is no review of its revert.
        is_held = arrival.state.status is Status.SUSPENDED
        outcome = Outcome(arrival.state) if is_held else review_again(arrival, sources, reviewer)
        outcomes.append(outcome)
        was_narrowed = outcome.passed and outcome.passed.codemod != arrival.codemod
        if outcome.state.status is not Status.REJECTED and not was_narrowed:
            name = arrival.codemod.name
            write_atomically(path_of(repo, name), bundle.files[name])
    return outcomes


def _exportable(repo: Repo, name: str) -> str:
    require_active(shelved(repo, name))
    text = content_of(repo, name).decode("utf-8-sig", "replace")
    if find_secrets(text):
        fix = f"Take it out of the file, then run `atlas compile review {name}`."
        raise UsageError(f"{name} holds what looks like a secret.", fix)
    return text


def _differs(repo: Repo, arrival: Shelved) -> bool:
    name = arrival.codemod.name
    return path_of(repo, name).exists() and digest_of(content_of(repo, name)) != arrival.digest
