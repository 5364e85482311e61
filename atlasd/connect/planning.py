"""Which files connecting an agent changes, and how. Nothing is written here.

The entries hold this machine's path to Atlas, so they go where git does not see them: into the
project's settings if those are untracked, and else into the user's own.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from atlas_miners.provenance.recording import recordable
from atlas_store.repo import Repo
from atlasd.connect.agents import Agent, Entry, within_flag
from atlasd.connect.entries import hooks_in, put_hooks, put_server
from atlasd.connect.settings_file import FileChange, Settings, changed, read_bytes, read_settings

_MARK = b"# Added by `atlas connect`\n"


class Place(NamedTuple):
    """Where an agent's hooks and its servers are entered."""

    hooks: Path
    servers: Path
    server_keys: tuple[str, ...]
    within: str | None
    """In the user's own settings, the flag that confines the hooks to the repository."""


def places(repo: Repo, agent: Agent) -> tuple[Place, Place]:
    """The project's and the user's."""

    def place(folder: Path, hooks_file: str, within: str | None) -> Place:
        if agent.servers_file:
            servers = folder / agent.servers_file
            return Place(folder / hooks_file, servers, (agent.servers_key,), within)
        # Claude Code files every worktree under the main one.
        project = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
        state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json").absolute()
        keys = ("projects", str(project), agent.servers_key)
        return Place(folder / hooks_file, state, keys, within)

    return (
        place(repo.root / agent.folder, agent.hooks_file, None),
        place(agent.home, agent.user_hooks_file or agent.hooks_file, within_flag(repo)),
    )


def is_private(repo: Repo, agent: Agent) -> bool:
    """Whether the project's files can be used: none is tracked, or behind a link of a clone's."""
    names = _project_files(agent)
    is_linked = any(os.path.realpath(repo.root / name) != str(repo.root / name) for name in names)
    return not is_linked and not repo.git("ls-files", "--", *names)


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
    if os.path.realpath(project.hooks) == str(project.hooks):
        wanted[project] = {}
    # Worktrees share git's list of exclusions, and Claude Code's list of servers.
    others = (root / agent.folder / agent.hooks_file for root in repo.worktrees())
    if any(_has_hooks(agent, each) for each in others if each != project.hooks):
        return [e for e in _changes(agent, wanted) if agent.servers_file or e.path != user.servers]
    return _changes(agent, wanted) + _exclusion(repo, [], _project_files(agent))


def is_entered(agent: Agent, place: Place) -> bool:
    """Whether a place has hooks of Atlas for the repository."""
    return _has_hooks(agent, place.hooks) and any(
        hook.within == place.within for hook in hooks_in(read_settings(place.hooks), agent)
    )


def _has_hooks(agent: Agent, path: Path) -> bool:
    """A file that does not name Atlas's hook is not parsed, so its mistakes are no concern here."""
    return f"hook {agent.name}".encode() in read_bytes(path)


def _changes(agent: Agent, wanted: Mapping[Place, Mapping[str, Entry]]) -> list[FileChange]:
    steps: dict[Path, list[Callable[[Settings], None]]] = defaultdict(list)
    for place, hooks in wanted.items():
        if hooks or _has_hooks(agent, place.hooks):
            step = partial(put_hooks, path=place.hooks, agent=agent, wanted=hooks)
            steps[place.hooks].append(partial(step, within=place.within))
        if hooks or (b'"serve"' in read_bytes(place.servers) and not _serves_others(agent, place)):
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
