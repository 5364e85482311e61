"""A receipt, and the in-toto statement that is signed for it (`schemas/receipt.schema.json`)."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from atlas_receipts.claim import Claim, Status

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:atlas:receipt:v1"
_NEEDED_TO_PASS = ("lint_type_build", "mutation_touched")


class KeySource(StrEnum):
    """Where the signer says that the key came from."""

    USER = "user"
    ENVIRONMENT = "environment"
    THROWAWAY = "throwaway"


class FileIds(NamedTuple):
    """Git's blob ids of a changed file, zeros where it does not exist, and its mode afterwards."""

    before: str
    after: str
    mode: str


@dataclass(frozen=True)
class Receipt:
    """What was checked about one change. The hashes are those of `atlas_store.change.Change`."""

    atlas_version: str
    created_at: datetime
    base: str | None
    tree: str
    diff_hash: str
    patch_hash: str
    files: Mapping[str, FileIds]
    claims: tuple[Claim, ...]
    key_source: KeySource
    accepted: tuple[str, ...]
    """The names whose breaks or differences the signer called intended."""
    partial: bool = False
    """Whether some claims were not asked for."""

    @property
    def thoroughness(self) -> tuple[bool, bool]:
        """What ranks two receipts of one change before all else: asking and checking more."""
        return not self.partial, self.verdict != "unchecked"

    @property
    def verdict(self) -> str:
        """`failed`, `passed`, or `unchecked` if no claim that checks the code passed."""
        if self.failed_claims:
            return "failed"
        checks = (claim for claim in self.claims if claim.name != "context_provenance")
        return "passed" if any(claim.status is Status.PASS for claim in checks) else "unchecked"

    @property
    def lacks_tests(self) -> bool:
        """Whether the project's tests were tried, and gave no answer."""
        tests = (claim for claim in self.claims if claim.name == "lint_type_build")
        return any(claim.status is Status.SKIPPED and claim.is_doubtful for claim in tests)

    @property
    def caveats(self) -> list[str]:
        """What any view of the receipt must say beside its claims."""
        caveats = []
        if self.lacks_tests:
            caveats.append("It does not show that the project's tests pass: they gave no answer.")
        if self.key_source is KeySource.THROWAWAY:
            caveats.append("Its key is not trusted: none was given, so a throwaway key signed it.")
        if self.accepted:
            caveats.append(f"The signer accepted as intended: {', '.join(self.accepted)}.")
        return caveats

    @property
    def failed_claims(self) -> list[str]:
        """The names of the claims that failed or are oracle-weak."""
        return [claim.name for claim in self.claims if claim.status.is_bad]

    @property
    def is_passing(self) -> bool:
        """Whether the tests and the mutation claim passed, and nothing failed."""
        passed = {claim.name for claim in self.claims if claim.status is Status.PASS}
        return passed.issuperset(_NEEDED_TO_PASS) and not self.failed_claims

    def to_statement(self) -> dict[str, Any]:
        """The in-toto statement."""
        return {
            "_type": STATEMENT_TYPE,
            "subject": [
                {"name": "change", "digest": {"sha256": self.diff_hash.removeprefix("sha256:")}},
                {"name": "tree", "digest": {"gitTree": self.tree}},
            ],
            "predicateType": PREDICATE_TYPE,
            "predicate": {
                "atlas_version": self.atlas_version,
                "created_at": f"{self.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z",
                "base": self.base,
                "tree": self.tree,
                "diff_hash": self.diff_hash,
                "patch_hash": self.patch_hash,
                "files": {path: ids._asdict() for path, ids in self.files.items()},
                "claims": [claim.to_json() for claim in self.claims],
                "key_source": self.key_source,
                "accepted": list(self.accepted),
                "partial": self.partial,
            },
        }

    @classmethod
    def from_payload(cls, payload: bytes) -> "Receipt":
        """The receipt in a statement that is known to fit the schema."""
        predicate = json.loads(payload)["predicate"]
        return cls(
            predicate["atlas_version"],
            datetime.fromisoformat(predicate["created_at"]),
            predicate["base"],
            predicate["tree"],
            predicate["diff_hash"],
            predicate["patch_hash"],
            {
                path: FileIds(*(ids[part] for part in FileIds._fields))
                for path, ids in predicate["files"].items()
            },
            tuple(map(Claim.from_json, predicate["claims"])),
            KeySource(predicate["key_source"]),
            tuple(predicate["accepted"]),
            predicate["partial"],
        )
