"""Whose shared records count."""

from pathlib import Path
from typing import TYPE_CHECKING

from atlas_store.branches import default_branch
from atlas_store.ledger import ledger_rows
from atlas_store.repo import Repo

if TYPE_CHECKING:
    from atlas_receipts.keyring import KnownKey


def team_keys(repo: Repo | None, given: Path | None = None) -> list["KnownKey"]:
    """The user's keys and those on the default branch, revoked or not, and one in a given file."""
    from atlas_receipts.keyring import KnownKey, Source, known_keys
    from atlas_receipts.keys import PublicKey

    named = [KnownKey(PublicKey.from_file(given), given.stem, Source.GIVEN)] if given else []
    branch = default_branch(repo) if repo else None
    return [*known_keys(repo, [branch.tip] if branch else []), *named]


def trusted_signers(repo: Repo) -> dict[str, str]:
    """The names, by id, of the keys whose records were pulled and that are trusted today.

    Where nothing was pulled it reads no key, and so spares its caller the import of cryptography.
    """
    pulled = {
        key_id for (key_id,) in ledger_rows(repo, "SELECT DISTINCT key_id FROM shared_bundles")
    }
    keys = reversed(team_keys(repo)) if pulled else ()
    return {each.key.id: each.name for each in keys if each.key.id in pulled and not each.revoked}
