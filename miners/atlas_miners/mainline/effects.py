"""Which files a commit changed, from what to what. Only trees are read, and each commit once."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from atlas_miners.mainline.landings import Part
from atlas_store import git, objects
from atlas_store.progress import Progress
from atlas_store.repo import Repo

_CACHE = ("commit-effects-v1", "by commit")
_BATCH_COMMITS = 500
_DIGEST_BYTES = 10


class Effect(NamedTuple):
    """A commit against its first parent."""

    paths: list[str]
    digest: str
    inverse: str
    """The digest of a commit that would put every one of those files back."""


_NONE = Effect([], "", "")


def effects_of(repo: Repo, commits: Iterable[Part], progress: Progress) -> dict[str, Effect]:
    """By commit."""
    wanted = {part.id: part for part in commits}
    known = json.loads(objects.load(repo, *_CACHE) or b"{}") if wanted else {}
    # What the first commit of a shallow clone changed is unknown.
    is_whole = not repo.is_shallow
    missing = [p for p in wanted.values() if p.id not in known and (p.parents or is_whole)]
    try:
        for done in range(0, len(missing), _BATCH_COMMITS):
            progress("Reading commits", done, len(missing))
            known.update(_read(repo, missing[done : done + _BATCH_COMMITS]))
    finally:  # What was read before a Ctrl-C is not read again.
        if missing:
            objects.save(repo, *_CACHE, json.dumps(known).encode())
    return {commit: Effect(*known.get(commit, _NONE)) for commit in wanted}


def _read(repo: Repo, commits: Sequence[Part]) -> Iterator[tuple[str, Effect]]:
    given = "".join(" ".join((part.id, *part.parents[:1])) + "\n" for part in commits)
    options = ("--stdin", "-r", "-z", "--root", "--no-renames", "--always")
    words = iter(git.fields(repo.git("diff-tree", *options, stdin=given.encode())))
    found: dict[str, list[tuple[str, str, str]]] = {}
    files: list[tuple[str, str, str]] = []
    for word in words:
        if word.startswith(":"):
            old_mode, mode, old_blob, blob, _ = word[1:].split()
            files.append((next(words), old_mode + old_blob, mode + blob))
        else:
            files = found[word] = []
    for commit, files in found.items():
        swapped = [(path, new, old) for path, old, new in files]
        yield commit, Effect([path for path, *_ in files], _digest(files), _digest(swapped))


def _digest(files: Sequence[tuple[str, str, str]]) -> str:
    listed = os.fsencode("\0".join(word for file in files for word in file))
    return hashlib.blake2b(listed, digest_size=_DIGEST_BYTES).hexdigest() if files else ""
