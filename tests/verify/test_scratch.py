import os

import pytest

from atlas_store.errors import AtlasError
from atlas_verify import scratch
from atlas_verify.sandbox import Sandbox, has_overlays, probe
from atlas_verify.scratch import scratch_copy

pytestmark = pytest.mark.usefixtures("temporary_folder")


@pytest.fixture(params=["overlays", "no overlays", "no sandbox"])
def machine(request, repository, monkeypatch):
    """Each kind of machine, on which every ignored folder counts as large."""
    monkeypatch.setattr(scratch, "_MAX_COPIED_ENTRIES", 0)
    if request.param == "no sandbox":
        repository.write({".git/atlas/config.yaml": "sandbox: {enabled: false}\n"})
    elif not probe().kind or (request.param == "overlays" and not has_overlays()):
        pytest.skip(f"this machine lacks what {request.param!r} needs")
    elif request.param == "no overlays":
        monkeypatch.setattr(scratch, "has_overlays", lambda: False)
    return request.param


def shell(repository, copy, script, programs=()):
    box = Sandbox.create(repository.repo, repository.config, copy=copy, programs=programs)
    return box.run(["sh", "-c", script], cwd=copy.root, seconds=60).output


def files_of(root):
    paths = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in paths}


def test_a_copy_holds_the_worktree_as_it_is_now(repository):
    repository.commit({".gitignore": "made*\n", "a/old.py": "1", "gone/b.py": "2", "ü b.py": "3"})
    repository.write({"a/old.py": "edited", "new.py": "4", "made.py": "5", "made/deep/c": "6"})
    repository.git("rm", "-q", "gone/b.py")
    (repository.root / "ü b.py").unlink()
    with scratch_copy(repository.repo, repository.config) as copy:
        assert files_of(copy.root) == files_of(repository.root)
        assert not copy.root.is_relative_to(repository.root)
    assert not copy.folder.parent.exists()


def test_an_editable_install_imports_the_copy_and_no_stale_bytecode(repository, machine):
    repository.write({"src/shop.py": "PRICE = 1\n"})
    python = repository.add_venv("src")
    script = "python -c 'import shop; print(shop.PRICE)'"
    with scratch_copy(repository.repo, repository.config) as copy:
        for price in "23":
            copy.write("src/shop.py", f"PRICE = {price}\n".encode())
            assert shell(repository, copy, script, [python]) == f"{price}\n"
    assert repository.read("src/shop.py") == "PRICE = 1\n"


def test_dependencies_are_seen_and_workspace_links_lead_into_the_copy(repository, machine):
    repository.commit({".gitignore": "node_modules\n", "packages/own/index.js": "original "})
    repository.write({"node_modules/other/index.js": "other ", "node_modules/@us/.keep": ""})
    (repository.root / "node_modules/@us/own").symlink_to("../../packages/own")
    before = files_of(repository.root)
    with scratch_copy(repository.repo, repository.config) as copy:
        copy.write("packages/own/index.js", b"mutant ")
        if machine != "no sandbox":
            shell(repository, copy, "touch node_modules/other/litter")
        script = "cd node_modules; mkdir .cache; printf own > .cache/a;"
        script += "cat other/index.js @us/own/index.js .cache/a"
        assert shell(repository, copy, script) == "other mutant own"
    assert files_of(repository.root) == before


def test_what_a_build_makes_lasts_as_long_as_the_copy(repository, machine):
    repository.commit({".gitignore": "target\n", "target/old": "1"})
    with scratch_copy(repository.repo, repository.config) as copy:
        shell(repository, copy, "mkdir -p target; printf 2 > target/old")
        copy.reset()
        assert shell(repository, copy, "cat target/old") == "2"
    assert repository.read("target/old") == "1"


def test_reset_undoes_what_a_test_did_to_the_copy(repository):
    repository.commit({"a/one": "1", "a/two": "2", "b/three": "3", "run": "4"})
    (repository.root / "run").chmod(0o755)
    with scratch_copy(repository.repo, repository.config) as copy:
        script = "printf 9 > a/one; rm -r b run; ln -s a b; mkdir -p c/d; touch c/d/e; chmod 0 c/d"
        assert shell(repository, copy, script) == ""
        copy.reset()
        assert files_of(copy.root) == files_of(repository.root)
        assert os.access(copy.root / "run", os.X_OK)


def test_writing_to_the_copy_follows_no_link_out_of_it(repository, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.py").write_text("mine")
    (repository.root / "a.py").symlink_to(outside / "a.py")
    (repository.root / "folder").symlink_to(outside)
    with scratch_copy(repository.repo, repository.config) as copy:
        copy.write("a.py", b"mutant")
        with pytest.raises(AtlasError, match="behind a link"):
            copy.write("folder/a.py", b"mutant")
    assert (outside / "a.py").read_text() == "mine"
