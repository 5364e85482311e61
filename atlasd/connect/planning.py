"""Which files connecting an agent changes, and how. Nothing is written here.

The entries hold this machine's path to Atlas, so they go where git does not see them: into the
project's settings if those are untracked, and else into the user's own.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from atlas_miners.provenance.recording import recordable
from atlas_store import git
from atlas_store.repo import Repo
from atlasd.connect.agents import Agent, Entry, within_flag
from atlasd.connect.entries import hooks_in, put_hooks, put_server
from atlasd.connect.settings_file import FileChange, Settings, changed, read_bytes, read_settings

_MARK = b"# Added by `atlas connect`\n"


class Place(NamedTuple):
    """Where an agent's hooks and its servers are entered."""

    hooks: Path
    servers: Path
    server_keys: Sequence[str]
    within: str | None
    """In the user's own settings, the flag that confines the hooks to the repository."""


def places(repo: Repo, agent: Agent) -> tuple[Place, Place]:
    """The project's and the user's."""
    main = repo.main_root
    hooks = (main if agent.shares_hooks else repo.root) / agent.folder / agent.hooks_file
    own_hooks = agent.home / (agent.user_hooks_file or agent.hooks_file)
    keys: tuple[str, ...] = (agent.servers_key,)
    if agent.servers_file:
        folders = (repo.root / agent.folder, agent.home)
        servers, own_servers = (folder / agent.servers_file for folder in folders)
    else:  # Claude Code files every worktree under the main one.
        folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()).absolute()
        servers = own_servers = folder / ".claude.json"
        keys = ("projects", str(main), agent.servers_key)
    return Place(hooks, servers, keys, None), Place(own_hooks, own_servers, keys, within_flag(repo))


def is_private(repo: Repo, agent: Agent) -> bool:
    """Whether the project's files can be used: none is tracked, or behind a link of a clone's."""
    names = _project_files(agent)
    return not any(
        any(_is_linked(root / name) for name in names) or git.run(root, "ls-files", "--", *names)
        for root in {repo.root, repo.main_root if agent.shares_hooks else repo.root}
    )


def plan_connection(repo: Repo, agent: Agent, *, polygraph: bool) -> list[FileChange]:
    """The changes that connect an agent, or renew its entries. None if all is in place."""
    project, user = places(repo, agent)
    if not is_private(repo, agent):
        return _changes(agent, {user: agent.hooks(polygraph=polygraph, within=repo)})
    wanted = {project: agent.hooks(polygraph=polygraph, within=None)}
    changes = _changes(agent, {user: {}, **wanted} if is_entered(agent, user) else wanted)
    return changes + _exclusion(repo, sorted(recordable(repo, _project_files(agent))), [])


def plan_removal(repo: Repo, agent: Agent) -> list[FileChange]:
    """The changes that take Atlas out of an agent's settings for this worktree."""
    project, user = places(repo, agent)
    wanted: dict[Place, Mapping[str, Entry]] = {user: {}} if is_entered(agent, user) else {}
    if not _is_linked(project.hooks):
        wanted[project] = {}
    changes = _changes(agent, wanted)
    # Worktrees share git's list of exclusions, and some agents' files.
    for root in set(repo.worktrees()) - {repo.root}:
        other, _ = places(replace(repo, root=root), agent)
        if _has_hooks(agent, other.hooks) and _has_server(other.servers):
            return [each for each in changes if each.path not in (other.hooks, other.servers)]
    return changes + _exclusion(repo, [], _project_files(agent))


def is_entered(agent: Agent, place: Place) -> bool:
    """Whether a place has hooks of Atlas for the repository."""
    return _has_hooks(agent, place.hooks) and any(
        hook.within == place.within for hook in hooks_in(read_settings(place.hooks), agent)
    )


def _has_hooks(agent: Agent, path: Path) -> bool:
    """A file that does not name Atlas's hook is not parsed, so its mistakes are no concern here."""
    return f"hook {agent.name}".encode() in read_bytes(path)


def _has_server(path: Path) -> bool:
    return b'"serve"' in read_bytes(path)


def _is_linked(path: Path) -> bool:
    return os.path.realpath(path) != str(path)


def _changes(agent: Agent, wanted: Mapping[Place, Mapping[str, Entry]]) -> list[FileChange]:
    steps: dict[Path, list[Callable[[Settings], None]]] = defaultdict(list)
    for place, hooks in wanted.items():
        if hooks or _has_hooks(agent, place.hooks):
            step = partial(put_hooks, path=place.hooks, agent=agent, wanted=hooks)
            steps[place.hooks].append(partial(step, within=place.within))
        if hooks or (_has_server(place.servers) and not _serves_others(agent, place)):
            server = agent.server() if hooks else None
            steps[place.servers].append(
                partial(put_server, path=place.servers, keys=place.server_keys, wanted=server)
            )
    changes = (changed(path, partial(_in_turn, each)) for path, each in steps.items())
    return [each for each in changes if each.after != each.before]


def _in_turn(steps: Sequence[Callable[[Settings], None]], settings: Settings) -> None:
    for step in steps:
        step(settings)


def _serves_others(agent: Agent, place: Place) -> bool:
    """One server in the user's own settings is for every repository that has hooks there."""
    if not (place.within and agent.servers_file):
        return False
    return any(hook.within != place.within for hook in hooks_in(read_settings(place.hooks), agent))


def _project_files(agent: Agent) -> list[str]:
    names = filter(None, (agent.hooks_file, agent.servers_file))
    return sorted({f"{agent.folder}/{name}" for name in names})


def _exclusion(repo: Repo, added: Sequence[str], removed: Sequence[str]) -> list[FileChange]:
    path = repo.common_dir / "info" / "exclude"
    after = before = read_bytes(path)
    for name in removed:
        after = after.replace(_MARK + f"/{name}\n".encode(), b"")
    for name in added:
        if (lines := _MARK + f"/{name}\n".encode()) not in after:
            after += b"\n" * (after[-1:] not in b"\n") + lines
    return [FileChange(path, before, after)] if after != before else []
