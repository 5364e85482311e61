"""A turn that the user asks for: the one kind of run that may start children."""

from dataclasses import replace

from atlas_store.repo import Repo
from atlasd.agent.events import Result
from atlasd.agent.run import run_agent
from atlasd.agent.task import Surroundings, Task
from atlasd.orchestrate.agents import find_agents
from atlasd.orchestrate.standards import standards_for
from atlasd.orchestrate.team.tools import TeamTools


def run_turn(repo: Repo, task: Task, given: Surroundings) -> Result:
    """As `run_agent`, with the project's standards and the tools that start children."""
    instructions = "\n\n".join(filter(None, (task.instructions, standards_for(repo))))
    team = TeamTools(find_agents(repo)).tools_of
    return run_agent(repo, replace(task, instructions=instructions, team=team), given)
