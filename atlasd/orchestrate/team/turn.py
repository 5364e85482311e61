"""A turn that the user asks for: the one kind of run that may start children."""

from atlas_store.repo import Repo
from atlasd.agent.events import Result
from atlasd.agent.run import run_agent
from atlasd.agent.task import Surroundings, Task


def run_turn(repo: Repo, task: Task, given: Surroundings) -> Result:
    """As `run_agent`."""
    return run_agent(repo, task, given)
