import json

from atlasd.crashes import record_crash
from tests.builder import ATLAS, run


def findings(repository, *, code):
    checks = repository.atlas("doctor", "--json", code=code).json["checks"]
    assert all(each["fix"] for each in checks if each["status"] != "ok")
    return {each["name"]: each for each in checks}


def test_a_repository_that_is_set_up_is_healthy(repository):
    repository.commit({"a.py": ""})
    repository.add_venv()
    repository.atlas("init", "--yes")
    found = findings(repository, code=0)
    assert {"git", "config", "ledger", "index", "daemon", "pre-commit hook"} <= found.keys()
    assert [name for name, each in found.items() if each["status"] != "ok"] in ([], ["sandbox"])
    assert "ALL CLEAR" in repository.atlas("status").out


def test_looking_creates_no_database(repository):
    found = findings(repository, code=0)
    assert "no commit yet" in found["repository"]["detail"]
    assert "not built" in found["index"]["detail"]
    repository.atlas("status")
    assert not list(repository.root.glob(".git/atlas/*.db"))


def test_each_fault_is_found_and_none_hides_another(repository, tmp_path):
    repository.commit({"a.py": ""})
    repository.commit()
    clone = repository.clone(tmp_path / "shallow", "--depth=1")
    clone.atlas("init", "--yes")
    junk = b"junk" * 2000
    clone.write({".git/atlas/index.db": junk, ".git/atlas/ledger.db": junk})
    clone.write({".atlas/config.yaml": "deamon: {}\n"})
    (clone.root / ".git/hooks/pre-commit").chmod(0o644)
    found = findings(clone, code=1)
    assert "--unshallow" in found["repository"]["fix"]
    assert "`daemon`" in found["config"]["fix"]
    assert "damaged" in found["index"]["detail"]
    assert found["ledger"]["status"] == "fail"
    assert "not executable" in found["pre-commit hook"]["detail"]
    assert clone.atlas("status", "--json").json["needs_attention"] >= 3


def test_outside_a_repository_the_machine_is_still_checked(tmp_path):
    env = {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}
    checks = run(ATLAS, "doctor", "--json", cwd=tmp_path, env=env, code=1).json["checks"]
    assert {each["name"]: each["status"] for each in checks}.items() >= {
        ("git", "ok"),
        ("repository", "fail"),
    }


def test_the_bundle_holds_no_source_path_or_secret(repository, tmp_path):
    repository.commit({"hush/pyproject.toml": "", "hush/a.py": "hush = 1\n"})
    repository.atlas("config", "set", "projects.hush.commands.test", "TOKEN=hush pytest")
    repository.atlas("config", "set", "daemon.poll_seconds", "99")
    try:
        repository.repo.commit("hush")
    except Exception as error:
        record_crash(error)
    repository.atlas("doctor", "--bundle", tmp_path / "b.json", env={"API_KEY": "hush"})
    text = (tmp_path / "b.json").read_text()
    assert "hush" not in text
    assert str(tmp_path) not in text
    bundle = json.loads(text)
    assert bundle["settings"] == {"daemon.poll_seconds": 99, "projects": "(set)"}
    assert bundle["last_crash"]["exceptions"] == ["atlas_store.errors.UsageError"]
    assert bundle["last_crash"]["frames"][-1].startswith("atlas_store/repo.py:")


def test_the_bundle_replaces_no_file_unasked(repository):
    repository.write({"notes.json": "mine"})
    assert "--yes" in repository.atlas("doctor", "--bundle", "notes.json", code=2).err
    assert repository.read("notes.json") == "mine"
