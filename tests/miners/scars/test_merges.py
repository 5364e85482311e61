import random

from atlas_miners import patches
from atlas_miners.scars import merges


def test_each_parents_hunks_turn_that_parent_into_the_merge(repository):
    chance = random.Random(0)

    def version():
        lines = [f"line {n}" for n in range(30) if chance.random() < 0.8]
        return "".join(f"{line}{chance.choice(['', '', '', ' x', ' y'])}\n" for line in lines)

    def tree():
        repository.write({f"f{n}.py": version() for n in range(20)})
        repository.git("add", "-A")
        return repository.git("write-tree")

    parents = [repository.git("commit-tree", "-m", "Side", tree()) for _ in range(3)]
    merge = repository.git("commit-tree", "-m", "Merge", *(f"-p{each}" for each in parents), tree())
    shown = ("--full-index", *patches.OPTIONS, *merges.OPTIONS)
    files = list(merges.parse_combined(repository.repo.git("diff-tree", *shown, merge)))
    assert len(files) == 60
    for file in files:
        lines = repository.git("cat-file", "blob", file.old_blob).encode().split(b"\n")
        for hunk in reversed(file.hunks):
            at = patches.first_index(hunk.old_start, hunk.removed)
            assert lines[at : at + len(hunk.removed)] == hunk.removed
            lines[at : at + len(hunk.removed)] = hunk.added
        assert lines == repository.read(file.path).encode().splitlines()
