import pytest

from atlas_store.errors import AtlasError
from atlas_verify.dependencies import MAX_FILES, refuse_unignored_dependencies
from atlasd.orchestrate.copies import all_copies, make_copy


def files_in(folder, count=MAX_FILES + 1):
    return {f"{folder}/lib/m{number}.py": "x = 1\n" for number in range(count)}


@pytest.mark.parametrize("folder", ["my env", "node_modules", "web/node_modules"])
def test_installed_packages_are_refused_until_they_are_ignored(repository, folder):
    repository.write({"my env/pyvenv.cfg": "", **files_in(folder)})
    with pytest.raises(AtlasError) as caught:
        refuse_unignored_dependencies(repository.repo)
    assert caught.value.fix.startswith(f"Add {folder}/ to .gitignore")
    repository.write({".gitignore": f"{folder}/\n"})
    refuse_unignored_dependencies(repository.repo)


def test_only_what_is_large_untracked_and_installed_is_refused(repository):
    repository.commit(files_in("vendored/node_modules"))
    repository.write(files_in("src") | files_in("my_node_modules") | files_in("t/node_modules", 3))
    repository.write(files_in("node_modules"))
    with pytest.raises(AtlasError, match="packages in node_modules/, so"):
        refuse_unignored_dependencies(repository.repo)


@pytest.mark.slow
def test_no_receipt_mutant_or_copy_is_made_of_them(repository):
    repository.commit({"a.py": "x = 1\n"})
    repository.write(files_in("node_modules"))
    for command in ("polygraph", "receipts"):
        assert "Add node_modules/ to .gitignore" in repository.atlas(command, code=3).err
    with pytest.raises(AtlasError, match="node_modules/"), make_copy(repository.repo, "a task"):
        pass
    assert not all_copies(repository.repo)
