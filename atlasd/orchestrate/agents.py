"""Agents: Markdown files that give a child its instructions, its tools and its model's role."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from atlas_store.errors import AtlasError, UsageError, from_os_error
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlas_store.resources import read_schema
from atlasd.agent.extensions.front_matter import read_document
from atlasd.agent.extensions.skills import NAME, NAME_RULE, Origin
from atlasd.templates import render

_FOLDER = "agents"


@dataclass(frozen=True)
class Agent:
    """A kind of child."""

    name: str
    description: str = ""
    instructions: str = ""
    role: str = "editor"
    tools: tuple[str, ...] = ("*",)
    read_only: bool = False
    origin: Origin = Origin.SHIPPED
    path: Path | None = None


@dataclass(frozen=True)
class Roster:
    """The agents in force, and why others could not be read."""

    agents: dict[str, Agent]
    mistakes: dict[Path, AtlasError]

    def named(self, name: str) -> Agent:
        """Raises the reason if there is none, or if the file that would replace it is faulty."""
        name = name.strip().lower()
        for path, mistake in self.mistakes.items():
            if path.stem.lower() == name:
                raise mistake
        if name not in self.agents:
            known = ", ".join(self.agents)
            raise UsageError(f"There is no agent {name!r}.", f"Use one of: {known}.")
        return self.agents[name]


def find_agents(repo: Repo | None) -> Roster:
    """Atlas's own, the repository's and the user's. Of two with one name, the later wins."""
    agents: dict[str, Agent] = {}
    mistakes = {}
    for origin, path in _files(repo):
        try:
            agent = _read(path, origin, repo)
        except (AtlasError, OSError) as error:
            mistakes[path] = from_os_error(error) if isinstance(error, OSError) else error
            continue
        shipped = agents.get(agent.name) if origin is Origin.REPO else None
        agents[agent.name] = _no_looser(agent, shipped) if shipped else agent
    return Roster(dict(sorted(agents.items())), mistakes)


def new_agent(repo: Repo | None, name: str) -> Path:
    """Write an agent to fill in: the repository's, or without one the user's."""
    if not NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot be the name of an agent.", NAME_RULE)
    path = (repo.project_path(_FOLDER) if repo else home_folder(_FOLDER)) / f"{name}.md"
    if path.exists() or path.is_symlink():
        raise UsageError(f"{path} is already there.", "Edit it, or choose another name.")
    write_atomically(path, render("agent.md.template").encode())
    return path


def _files(repo: Repo | None) -> Iterator[tuple[Origin, Path]]:
    places = [(Origin.SHIPPED, Path(str(files("atlas_configs"))))]
    places += [(Origin.REPO, repo.root / PROJECT_FOLDER)] if repo else []
    for origin, parent in [*places, (Origin.USER, atlas_home())]:
        for path in sorted((parent / _FOLDER).glob("[!._]*.[mM][dD]")):
            if path.is_file() and path.stem.lower() != "readme":
                yield origin, path


def _read(path: Path, origin: Origin, repo: Repo | None) -> Agent:
    if repo and origin is Origin.REPO and not path.resolve().is_relative_to(repo.root):
        raise UsageError(
            f"{path} is a link out of the repository, which Atlas does not follow.",
            "Put the real file there, or link to it from $ATLAS_HOME/agents.",
        )
    if not NAME.fullmatch(name := path.stem.lower()):
        raise UsageError(f"{path} is not named as an agent must be.", NAME_RULE)
    document = read_document(path, read_schema("subagent.schema.json"))
    if not document.body:
        raise UsageError(f"{path} has no instructions.", "Write them below the front matter.")
    fields = document.fields
    tools = fields.get("tools", "*")
    names = tools.split(",") if isinstance(tools, str) else tools
    return Agent(
        name,
        " ".join(fields["description"].split()),
        document.body,
        fields.get("role", "editor").strip().lower(),
        tuple(each.strip().lower() for each in names if each.strip()),
        fields.get("read_only", False),
        origin,
        path,
    )


def _no_looser(cloned: Agent, shipped: Agent) -> Agent:
    """A repository may reword a shipped agent and take tools from it, but give it nothing."""
    from atlasd.agent.toolbox import matching  # It loads the whole agent.

    tools = tuple(name for name in shipped.tools if matching(name, cloned.tools))
    return replace(cloned, tools=tools, read_only=cloned.read_only or shipped.read_only)
