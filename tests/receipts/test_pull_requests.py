"""Receipts in CI: the flags that it uses, and the action's own scripts on a shallow checkout."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from atlas_receipts.keys import key_path, own_key
from atlas_store.config import Base, load_config
from atlas_verify.sandbox import probe
from tests.builder import Repository, run

ACTION = Path(__file__).parents[2] / "action"
QUICK = ("receipts", "--only", "context_provenance")
CONFIG = (
    "projects:\n  .:\n    language: go\n    commands: {{test: {}, lint: 'true', build: 'true'}}\n"
)


def test_a_required_claim_that_was_skipped_exits_3_after_the_receipt(repository):
    repository.write({"a.py": ""})
    result = repository.atlas(*QUICK, "--require", "perf_smoke", "--json", code=3)
    assert result.json["claims"]
    assert "perf_smoke is required" in result.err
    assert "is not one of" in repository.atlas("receipts", "--require", "tests", code=2).err


def test_a_change_cannot_loosen_its_checks_even_by_deleting_the_setting(repository):
    base = Base(repository.commit({".atlas/config.yaml": "polygraph: {threshold: 0.95}\n"}))
    for text, threshold in (
        ("", 0.95),
        ("polygraph: {threshold: 0.9}", 0.95),
        ("polygraph: {threshold: 1}", 1),
    ):
        repository.write({".atlas/config.yaml": text})
        assert load_config(repository.repo, base)["polygraph"]["threshold"] == threshold


def test_a_key_that_is_no_key_is_refused_without_being_shown(repository):
    err = repository.atlas(*QUICK, env={"ATLAS_SIGNING_KEY": "hush-hush"}, code=2).err
    assert "openssl genpkey" in err
    assert "hush" not in err


@pytest.mark.skipif(not shutil.which("jq") or not probe().kind, reason="needs jq and a sandbox")
@pytest.mark.parametrize("has_key", [True, False])
def test_the_action_checks_a_shallow_checkout_by_the_bases_config(repository, tmp_path, has_key):
    prying = "! env | grep -q SIGNING && ! grep -qs SIGNING /proc/*/environ && test -e b.go"
    repository.commit({"go.mod": "", ".atlas/config.yaml": CONFIG.format(json.dumps(prying))})
    repository.git("switch", "-qc", "topic")
    for number in range(3):
        repository.commit(
            {"b.go": f"// {number}\n", ".atlas/config.yaml": CONFIG.format("'false'")}
        )
    checkout = repository.clone(tmp_path / "checkout", "--depth=1")
    (tmp_path / "atlas").symlink_to(sys.prefix)
    public = own_key().public.pem
    env = {
        "ATLAS_SIGNING_KEY": key_path().read_text() if has_key else "",
        "BASE": "main",
        "ONLY": "lint_type_build",
        "REQUIRE": "lint_type_build",
        "ACCEPT": "one\n\ntwo*",
        "PYTHON": "",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    run("bash", ACTION / "fetch-base.sh", cwd=checkout.root, env=env)
    annotations = run("bash", ACTION / "receipt.sh", cwd=checkout.root, env=env).out

    outputs = dict(line.split("=") for line in (tmp_path / "output").read_text().splitlines())
    summary = (tmp_path / "summary").read_text()
    assert outputs["verdict"] == "passed"
    assert "| lint_type_build | pass |" in summary
    assert "accepted as intended: one, two" in summary
    assert ("not trusted" in summary.lower()) is not has_key
    assert "::notice title=perf_smoke::skipped" in annotations
    Repository(tmp_path).write({"ci.pem": public})
    verify = ("verify", outputs["path"], "--key", tmp_path / "ci.pem", "--commit", "HEAD")
    checkout.atlas("receipts", *verify, code=0 if has_key else 1)
