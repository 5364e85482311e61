import shutil

import pytest

from atlas_store.change import Change, ChangedFile
from atlas_store.repo import Repo
from atlas_verify.api_surface import Audience, compare_api
from tests.builder import Repository


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One repository for every comparison: making one for each would cost more than the rest."""
    return Repository.create(tmp_path_factory.mktemp("api") / "a repo")


@pytest.fixture
def compare(shared):
    """Compare some files with the same after `edits`, in which None deletes a file."""

    def tree_of(files):
        for entry in shared.root.iterdir():
            if entry.name != ".git":
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shared.write({path: text for path, text in files.items() if text is not None})

    def run(files, edits, **settings):
        tree_of(files)
        (shared.root / ".git/index").unlink(missing_ok=True)
        shared.git("add", "-A")
        base = shared.git("write-tree")
        tree_of(files | edits)
        changed = tuple(
            ChangedFile(
                path,
                path if path in files else None,
                text is None,
                frozenset(),
                "000000" if text is None else "100644",
                f"edited {path}",
                "",
                changed_type=False,
            )
            for path, text in edits.items()
        )
        repo = Repo(shared.root, shared.root / ".git", shared.root / ".git")
        return compare_api(repo, Change(base, "", "", "", changed), Audience(**settings))

    return run


@pytest.fixture
def told(compare):
    """What a comparison says, a line for each difference. A doubtful one begins with `?`."""

    def run(files, edits, **settings):
        report = compare(files, edits, **settings)
        assert report.unread == ()
        return sorted(f"{'?' * bool(d.doubt)}{d.name} {d.problem}" for d in report.differences)

    return run
