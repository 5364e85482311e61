import base64
import json

import pytest

from atlas_miners.codemods.states import Status, record_state
from atlas_receipts.keys import SigningKey
from atlasd.codemods.bundles import PREDICATE_TYPE, signed_bundle
from tests.builder import Repository
from tests.muscle_memory.story import FILE, NAME, module


@pytest.fixture
def other(tmp_path):
    other = Repository.create(tmp_path / "other")
    other.commit({"z.py": module("z")})
    return other


def test_a_bundle_passes_the_gate_again_where_it_is_imported(learned, other, atlas, tmp_path):
    bundle = tmp_path / "team.json"
    assert atlas("compile", "export", "--out", bundle, "--json").json["codemods"] == [NAME]
    assert "--yes" in atlas("compile", "export", "--out", bundle, code=2).err
    assert "WAITING" in atlas("compile", "import", bundle, where=other, code=1).out
    assert "ACTIVE" in atlas("compile", "import", bundle, "--yes", where=other).out
    atlas("do", NAME, "--yes", where=other)
    assert other.read("z.py") == module("z", "log.warning")

    other.write({FILE: other.read(FILE) + "# Ours.\n"})
    assert "--force" in atlas("compile", "import", bundle, "--yes", where=other, code=2).err


def test_an_import_lifts_no_suspension(learned, atlas, tmp_path):
    atlas("compile", "export", "--out", tmp_path / "team.json")
    record_state(learned.repo, NAME, "", Status.SUSPENDED, "it was reverted")
    assert "SUSPENDED" in atlas("compile", "import", tmp_path / "team.json", "-y", code=1).out


def test_an_unknown_key_and_an_altered_bundle_are_refused(learned, other, atlas, tmp_path):
    bundle, pem, key = tmp_path / "team.json", tmp_path / "key.pem", SigningKey.generate()
    bundle.write_bytes(signed_bundle(learned.repo, [NAME], key))
    pem.write_bytes(key.public.pem)
    assert "unknown key" in atlas("compile", "import", bundle, "-y", where=other, code=2).err

    envelope = json.loads(bundle.read_text())
    payload = base64.b64decode(envelope["payload"]).replace(b"warning", b"exit")
    bundle.write_text(json.dumps({**envelope, "payload": base64.b64encode(payload).decode()}))
    assert "altered" in atlas("compile", "import", bundle, "--key", pem, where=other, code=2).err
    assert "is no bundle" in atlas("compile", "import", pem, where=other, code=2).err
    assert not (other.root / ".atlas").exists()


@pytest.mark.parametrize(
    ("name", "code", "said"), [("wrong", 1, "does not replay"), ("../up", 2, "cannot be the name")]
)
def test_a_trusted_signature_excuses_nothing(learned, other, atlas, tmp_path, name, code, said):
    bundle, pem, key = tmp_path / "team.json", tmp_path / "key.pem", SigningKey.generate()
    head, fix, tail = learned.read(FILE).partition("\nfix: ")
    files = {name: head + fix + tail.replace("warning", "error", 1)}
    predicate = {"key": key.public.pem.decode(), "codemods": files}
    statement = {"predicateType": PREDICATE_TYPE, "predicate": predicate}
    bundle.write_bytes(key.sign(json.dumps(statement).encode()).to_bytes())
    pem.write_bytes(key.public.pem)
    result = atlas("compile", "import", bundle, "--key", pem, "-y", where=other, code=code)
    assert said in result.out + result.err and not (other.root / ".atlas").exists()
