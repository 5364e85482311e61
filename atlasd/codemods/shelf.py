"""Finding a codemod by its name."""

from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from atlas_miners.codemods.codemod import Codemod
from atlas_miners.codemods.rule_file import digest_of, loaded, names_in, path_of
from atlas_miners.codemods.runs import suspend_if_reverted
from atlas_miners.codemods.states import State, Status, content_of, state_of
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few

_NAMES_OFFERED = 8


@dataclass(frozen=True)
class Shelved:
    """A codemod as its file has it now, and the state of just that content."""

    codemod: Codemod
    digest: str
    state: State


def shelved(repo: Repo, name: str) -> Shelved:
    """The codemod of a name. It may run only if its state is active."""
    path = path_of(repo, name)
    if not path.is_file():
        known = names_in(repo)
        offered = a_few(get_close_matches(name, known) or known, _NAMES_OFFERED)
        make = "Make an edit in three places, then run `atlas compile --from-worktree`."
        raise UsageError(
            f"There is no codemod {name}.", f"Use one of: {offered}." if known else make
        )
    content = content_of(repo, name)
    suspend_if_reverted(repo, name, digest := digest_of(content))
    state = state_of(repo, name, digest)
    source = path.relative_to(repo.root).as_posix()
    return Shelved(
        loaded(name, content, source, is_known=state.status is Status.ACTIVE), digest, state
    )


def readable(repo: Repo) -> list[Shelved]:
    """Every codemod whose file can be read. Any other is waiting, and its review says why."""
    found = []
    for name in names_in(repo):
        with suppress(UsageError, OSError):
            found.append(shelved(repo, name))
    return found
