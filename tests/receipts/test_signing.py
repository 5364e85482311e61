"""Signing and verifying, with the one claim that runs nothing."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_receipts.envelope import MAX_ENVELOPE_BYTES, Envelope, NotAReceiptError, Signature
from atlas_receipts.keys import SigningKey, key_path, own_key
from atlas_receipts.redaction import redacted, secrets_in
from atlas_receipts.verification import Demands, usual_demands, verify_file
from tests.receipts.scenario import signed


@pytest.fixture
def changed(repository):
    repository.commit({"a.py": "a = 1\n"})
    repository.write({"a.py": "a = 2\n"})
    return repository


def verdict(repository, path, **demands):
    usual = usual_demands(repository.repo)
    found = verify_file(path, Demands(usual.repo, usual.keys_from, **demands))
    return "valid" if found.valid else found.reason


def rewritten(path, change, key=None):
    statement = json.loads(Envelope.from_bytes(path.read_bytes()).payload)
    change(statement)
    payload = json.dumps(statement).encode()
    signatures = Envelope.from_bytes(path.read_bytes()).signatures
    path.write_bytes((key.sign(payload) if key else Envelope(payload, signatures)).to_bytes())
    return path


def test_a_receipt_has_every_claim_is_ignored_by_git_and_verifies(changed):
    made = changed.atlas("receipts", "--only", "context_provenance", "--json").json
    assert len(made["claims"]) == 7
    assert all(claim["status"] == "skipped" and claim["reason"] for claim in made["claims"])
    assert made["verdict"] == "unchecked"
    assert changed.git("status", "--porcelain") == "M a.py"
    assert key_path().stat().st_mode & 0o777 == 0o600
    assert "VALID" in changed.atlas("receipts", "verify", made["path"]).out


def test_the_signed_bytes_are_those_of_the_dsse_protocol():
    assert Envelope(b"hello").signed_bytes == b"DSSEv1 28 application/vnd.in-toto+json 5 hello"


@given(st.binary(), st.binary(), st.booleans())
def test_an_envelope_survives_writing_in_either_alphabet(payload, signature, url_safe):
    envelope = Envelope(payload, (Signature("k", signature),))
    document = json.loads(envelope.to_bytes())
    if url_safe:
        document["payload"] = base64.urlsafe_b64encode(payload).decode().rstrip("=")
    assert Envelope.from_bytes(json.dumps(document).encode()) == envelope


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["payloadType", "payload", "signatures", "sig"]), inner)
    ),
)


@given(JSON)
def test_other_json_is_refused_as_no_receipt(document):
    with pytest.raises(NotAReceiptError):
        Envelope.from_bytes(json.dumps(document).encode())


def test_an_altered_receipt_is_refused(changed):
    path = rewritten(signed(changed), lambda s: s["predicate"]["claims"][0].update(status="fail"))
    assert "altered after it was signed" in changed.atlas("receipts", "verify", path, code=1).out


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda s: s.update(predicateType="https://slsa.dev/provenance/v1"), "of another kind"),
        (lambda s: s.update(predicateType="urn:atlas:receipt:v2"), "needs a newer Atlas"),
        (lambda s: s["predicate"].update(base="--output=x"), "does not fit the schema"),
        (lambda s: s["predicate"].update(created_at="2026-99-99T00:00:00Z"), "no date"),
        (lambda s: s["subject"][0]["digest"].update(sha256="0" * 64), "its subject"),
    ],
)
def test_a_good_signature_on_something_else_is_refused(changed, change, told):
    assert told in verdict(changed, rewritten(signed(changed), change, own_key()))


def test_a_cut_or_huge_file_is_refused_and_one_saved_on_windows_is_not(changed):
    path = signed(changed)
    whole = path.read_bytes()
    for content, told in (
        (whole[:200], "cut short"),
        (b" " * MAX_ENVELOPE_BYTES + whole, "the limit"),
        (b"[" * 100_000, "not JSON"),
        (whole.decode().replace("\n", "\r\n").encode("utf-16"), "valid"),
    ):
        path.write_bytes(content)
        assert told in verdict(changed, path)


def test_a_strangers_key_counts_once_trusted_and_until_revoked(changed):
    stranger = SigningKey.generate()
    path = signed(changed, key=stranger)
    changed.write({"ci.pem": b"\xef\xbb\xbf" + stranger.public.pem.replace(b"\n", b"\r\n")})
    assert "no key that you trust" in verdict(changed, path)
    changed.atlas("receipts", "verify", path, "--key", "ci.pem")
    changed.atlas("keys", "trust", "ci.pem")
    assert verdict(changed, path) == "valid"
    changed.atlas("keys", "revoke", stranger.public.id[:8])
    assert "revoked" in verdict(changed, path, only_key=stranger.public)
    assert changed.atlas("keys", "list", "--json").json["keys"][0]["revoked"]


def test_after_a_rotation_old_receipts_verify_until_the_old_key_is_revoked(changed):
    path, old = signed(changed), own_key().public
    assert "rotate" in changed.atlas("keys", "revoke", "you", code=2).err
    changed.atlas("keys", "rotate")
    assert changed.atlas("keys", "export").out.encode() == own_key().public.pem != old.pem
    assert verdict(changed, path) == "valid"
    changed.atlas("keys", "revoke", old.short_id)
    assert "revoked" in verdict(changed, path)


def test_a_change_cannot_vouch_for_itself(changed):
    stranger = SigningKey.generate()
    changed.git("switch", "-qc", "topic")
    changed.write({".atlas/keys/ci.pem": stranger.public.pem, ".atlas/keys/junk.pem": "junk"})
    with_the_key = signed(changed, key=stranger)
    changed.commit()
    changed.write({"a.py": "a = 3\n"})
    after_the_key = signed(changed, key=stranger)
    assert "no key that you trust" in verdict(changed, after_the_key)

    changed.git("branch", "-f", "main", "topic")
    assert verdict(changed, after_the_key) == "valid"
    assert "no key that you trust" in verdict(changed, with_the_key)


def test_evidence_loses_the_environments_secrets():
    environment = {
        "GH_TOKEN": "ghp_abcdef",
        "DATABASE_URL": "postgres://app:hunter22@db/app",
        "GRANTED": "passed-along",
        "GIT_AUTHOR_NAME": "Somebody",
        "USE_KEYS": "true",
    }
    evidence = {"out": ["ghp_abcdef, hunter22, passed-along, Somebody, true", 1]}
    assert redacted(evidence, secrets_in(environment, ["GRANTED"])) == {
        "out": ["[GH_TOKEN], [DATABASE_URL], [GRANTED], Somebody, true", 1]
    }


@pytest.mark.parametrize("cut", ["...", "[12 chars]"])
def test_evidence_loses_what_a_test_runner_has_left_of_a_secret(cut):
    secrets = secrets_in({"GH_TOKEN": "ghp_0123456789abcdefghij"}, [])
    said = redacted(f"assert 'ghp_012345{cut}cdefghij' == ''...", secrets)
    assert said == f"assert '[GH_TOKEN]{cut}[GH_TOKEN]' == ''..."
