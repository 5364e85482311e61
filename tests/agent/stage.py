"""The agent, run in this process against a scripted model."""

from dataclasses import dataclass, field

from atlasd.agent.run import run_agent
from atlasd.agent.sessions.store import find_session
from atlasd.agent.task import Controls, Surroundings, Task, budget_for
from atlasd.agent.tool import Outcome, Tool, parameters
from atlasd.edits import Mode, Permission
from tests.builder import Repository
from tests.scripted_model import FakeModels, told

CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
}


def tool(name, run):
    """A tool that takes any arguments. `run` may give just the text."""

    def answer(call):
        result = run(call)
        return result if isinstance(result, Outcome) else Outcome(result or "ok")

    return Tool(name, "For a test.", parameters(), answer)


@dataclass
class Stage:
    repository: Repository
    events: list = field(default_factory=list)
    controls: Controls = field(default_factory=Controls)
    models: FakeModels | None = None

    def run(self, *steps, prompt="Do it.", mode=Mode.ACCEPT_EDITS, models=None, caps=None, **task):
        self.models, config = models or FakeModels(*steps), self.repository.config
        budget = budget_for(config, **(caps or {}))
        given = Surroundings(
            config, self.models, Permission(mode), budget, self.events.append, self.controls
        )
        try:
            return run_agent(self.repository.repo, Task(prompt, **{"verify": False, **task}), given)
        finally:
            self.controls = Controls()

    def transcript(self, result):
        return find_session(self.repository.repo, result.session)

    def notices(self, kind):
        return [each.text for each in self.events if getattr(each, "kind", None) == kind]

    @property
    def last_told(self):
        """All that the model was sent in its last request."""
        return told(self.models.requests[-1])
