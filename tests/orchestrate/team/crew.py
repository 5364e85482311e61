"""A parent and its children, each of which plays the script that its first prompt names."""

import threading
from collections import deque
from dataclasses import dataclass, field

from atlasd.agent.events import Result
from atlasd.agent.task import Controls, Surroundings, Task, budget_for
from atlasd.edits import Mode, Permission
from atlasd.orchestrate.team.turn import run_turn
from tests.builder import Repository
from tests.scripted_model import FakeModels, call, say

PATIENCE = 60


class Scripts:
    """Steps by the word that ends a session's first prompt. Past its end, one says "Done."."""

    def __init__(self, **scripts):
        self.scripts = {word: deque(steps) for word, steps in scripts.items()}
        self.heard = {word: [] for word in scripts}

    def step(self, prompt, request):
        word = prompt.split()[-1]
        self.heard.setdefault(word, []).append(request)
        step = self.scripts[word].popleft() if self.scripts.get(word) else say("Done.")
        return step(request) if callable(step) else step

    def in_process(self, request):
        return self.step(request.messages[0].text, request)

    def over_the_wire(self, body):
        return self.step(next(m for m in body["messages"] if m["role"] == "user")["content"], body)


def delegating(*words, agent="backend"):
    return call("delegate", tasks=[{"agent": agent, "task": word} for word in words])


def after(wait, step):
    """A step that first waits at a barrier, or for an event."""

    def play(_):
        assert wait.wait(PATIENCE) is not False
        return step

    return play


def setting(event: threading.Event, step=say("Done.")):  # noqa: B008
    def play(_):
        event.set()
        return step

    return play


@dataclass
class Crew:
    repository: Repository
    events: list = field(default_factory=list)
    controls: Controls = field(default_factory=Controls)

    def run(self, *lead, mode=Mode.ACCEPT_EDITS, approver=None, caps=None, task=None, **scripts):
        self.scripts = Scripts(lead=lead, **scripts)
        self.models = FakeModels(*[self.scripts.in_process] * 500, context_tokens=self.window)
        config = self.repository.config
        rights = (Permission(mode, approver), budget_for(config, **(caps or {})))
        given = Surroundings(config, self.models, *rights, self.events.append, self.controls)
        whole = Task("lead", **{"verify": False, **(task or {})})
        return run_turn(self.repository.repo, whole, given)

    window = 100_000

    @property
    def children(self):
        """Their results, by the order in which they ended."""
        return [each for each in self.events if isinstance(each, Result) and each.parent]

    def told(self, word):
        """All of the last request of a session."""
        request = self.scripts.heard[word][-1]
        return "\n".join([request.system, *(message.text for message in request.messages)])

    def tools_of(self, word):
        return {tool.name for tool in self.scripts.heard[word][-1].tools}
