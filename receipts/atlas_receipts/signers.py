"""Which key signs a receipt: the user's own, or in CI the one in `ATLAS_SIGNING_KEY`."""

import os
import threading
from dataclasses import dataclass

from atlas_receipts.keys import SigningKey, own_key
from atlas_receipts.receipt import KeySource
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_verify.sandbox import probe

KEY_VARIABLE = "ATLAS_SIGNING_KEY"
_taken: dict[str, str] = {}
"""What was removed from the environment, for the later receipts of this process."""
_taking = threading.Lock()


@dataclass(frozen=True)
class Signer:
    """A key, and where it came from."""

    key: SigningKey
    source: KeySource


def take_signer() -> Signer:
    """The signer for this process. The variable is removed, so that no child inherits it.

    Set but empty, as a secret is for a pull request from a fork, it means a throwaway key.
    """
    with _taking:
        if KEY_VARIABLE in os.environ:
            _taken[KEY_VARIABLE] = os.environ.pop(KEY_VARIABLE)
    if (pem := _taken.get(KEY_VARIABLE)) is None:
        return Signer(own_key(), KeySource.USER)
    if not pem.strip():
        return Signer(SigningKey.generate(), KeySource.THROWAWAY)
    fix = "Set it to the whole output of `openssl genpkey -algorithm ed25519`."
    return Signer(SigningKey.from_pem(os.fsencode(pem), KEY_VARIABLE, fix), KeySource.ENVIRONMENT)


def check_hidden_from_tests(signer: Signer, config: Config) -> None:
    """Refuse to go on if the tests could read a key that came from the environment."""
    is_exposed = signer.source is KeySource.ENVIRONMENT and not probe().kind
    if is_exposed and config["sandbox"]["enabled"]:
        raise AtlasError(
            f"The tests could read {KEY_VARIABLE} from this process, as {probe().reason}.",
            f"{probe().fix} Or, to trust this change with the key, set sandbox.enabled to false.",
        )
