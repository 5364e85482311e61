import hashlib
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from atlas_store.change import commit_change, staged_change, working_change
from atlas_store.errors import AtlasError, UsageError
from tests.builder import Repository

TEN = "".join(f"line {number}\n" for number in range(1, 11))


def lines(change):
    return {file.path: sorted(file.lines) for file in change.files}


def test_the_change_holds_edits_new_files_deletions_and_renames(repository):
    base = repository.commit({"a.py": TEN, "gone.py": "x\n", "old.py": TEN.upper()})
    repository.git("mv", "old.py", "new näme.py")
    (repository.root / "gone.py").unlink()
    repository.write({"a.py": TEN.replace("line 4", "four"), 'odd "name".py': "1\n2\n"})
    change = working_change(repository.repo)
    assert change.base == base
    assert lines(change) == {"a.py": [4], "gone.py": [], "new näme.py": [], 'odd "name".py': [1, 2]}
    assert [(file.old_path, file.deleted) for file in change.files] == [
        ("a.py", False),
        ("gone.py", True),
        ("old.py", False),
        (None, False),
    ]


def test_working_out_the_change_writes_nothing_in_the_repository(repository):
    repository.commit({"a.py": TEN})
    repository.write({"a.py": "other\n", "b.py": "new\n"})

    def state():
        return {p: p.read_bytes() for p in repository.root.rglob("*") if p.is_file()}

    before = state()
    working_change(repository.repo)
    assert state() == before


def test_a_clean_tree_means_the_last_commit_and_the_first_has_no_base(repository):
    repository.write({"a.py": "1\n"})
    assert lines(working_change(repository.repo)) == {"a.py": [1]}
    first = repository.commit()
    assert working_change(repository.repo).base is None
    repository.commit({"a.py": "1\n2\n"})
    change = working_change(repository.repo)
    assert (change.base, lines(change)) == (first, {"a.py": [2]})


def test_the_base_is_the_merge_base(repository):
    fork = repository.commit({"a.py": TEN})
    repository.commit({"theirs.py": "1\n"})
    repository.git("switch", "-qc", "topic", fork)
    repository.commit({"ours.py": "1\n"})
    assert lines(working_change(repository.repo, "main")) == {"ours.py": [1]}
    with pytest.raises(UsageError, match="no commit called '--all'"):
        working_change(repository.repo, "--all")


def test_untracked_atlas_files_and_nested_repositories_are_left_out(repository):
    repository.commit({"a.py": "1\n"})
    repository.write({".atlas/config.yaml": "version: 1\n", "b.py": "1\n"})
    Repository.create(repository.root / "nested")
    assert lines(working_change(repository.repo)) == {"b.py": [1]}


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_first_commit(repository, tmp_path):
    repository.commit({"a.py": "1\n"})
    repository.commit({"a.py": "2\n"})
    with pytest.raises(AtlasError, match="shallow"):
        working_change(repository.clone(tmp_path / "shallow", "--depth=1").repo)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_diff_hash_is_the_documented_one_and_survives_the_commit(tmp_path, object_format):
    repository = Repository.create(tmp_path / "r", f"--object-format={object_format}")
    repository.commit({"a.py": TEN, "link": "file\n"})
    repository.write({"a.py": TEN + "more\n", "z.py": "1\n", "image": b"\0\1"})
    (repository.root / "link").unlink()
    (repository.root / "link").symlink_to("a.py")
    working = working_change(repository.repo)
    assert lines(working) == {"a.py": [11], "image": [], "link": [1], "z.py": [1]}
    repository.git("add", "-A")
    assert staged_change(repository.repo) == working
    assert commit_change(repository.repo, repository.commit()) == working
    documented = ["git", "diff-tree", "-r", "-z", "--no-renames", "HEAD~1", "HEAD"]
    listing = subprocess.check_output(documented, cwd=repository.root)
    assert working.diff_hash == f"sha256:{hashlib.sha256(listing).hexdigest()}"


def test_the_users_git_settings_do_not_alter_the_change(repository, monkeypatch):
    repository.commit({"a.py": TEN, "b.py": TEN.upper()})
    repository.git("mv", "b.py", "ü.py")
    repository.write({"a.py": TEN.replace("line 2", "two").replace("line 5", "five")})
    plain = working_change(repository.repo)
    for setting in (
        "color.ui=always",
        "diff.noprefix=true",
        "diff.external=false",
        "diff.interHunkContext=9",
        "diff.renames=false",
        "core.abbrev=5",
    ):
        repository.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    assert working_change(repository.repo) == plain


def test_an_attribute_cannot_hide_changed_lines(repository):
    repository.commit({"a.py": TEN, ".gitattributes": "*.py -diff\n"})
    repository.write({"a.py": TEN + "more\n"})
    assert lines(working_change(repository.repo)) == {"a.py": [11]}


def test_the_patch_hash_is_the_same_on_another_base_and_differs_for_another_edit(repository):
    def patch_hash(before, replacement):
        repository.commit({"a.py": before})
        repository.write({"a.py": before.replace("line 5", replacement)})
        return working_change(repository.repo).patch_hash

    assert patch_hash(TEN, "five") == patch_hash("top\n" + TEN, "five") != patch_hash(TEN, " five")


TRICKY_LINES = st.lists(
    st.sampled_from(["a", "b", "", "diff --git a/x b/x", "@@ -1 +9 @@", "Binary files a", "\r"]),
    max_size=8,
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=TRICKY_LINES, after=TRICKY_LINES)
def test_lines_that_are_not_reported_as_changed_were_there_before(repository, before, after):
    repository.commit({"a": "".join(f"{line}\n" for line in before), "z": "1\n"})
    repository.write({"a": "".join(f"{line}\n" for line in after), "z": "2\n"})
    changed = lines(working_change(repository.repo))
    assert changed["z"] == [1]
    remaining = iter(before)
    kept = [line for n, line in enumerate(after, 1) if n not in changed.get("a", [])]
    assert all(line in remaining for line in kept)
    assert set(changed.get("a", [])) <= set(range(1, len(after) + 1))
