"""A workspace with its tools, and a person whose answers are scripted."""

import itertools
from contextlib import contextmanager

import pytest

from atlas_store.errors import AtlasError
from atlas_verify.sandbox import Kind, probe
from atlasd.agent.tool import Call, Outcome
from atlasd.agent.tools import primitive_tools
from atlasd.edits import Answer, Cause, Decision, Edit, Mode, Permission, RefusedError, Workspace

needs_bubblewrap = pytest.mark.skipif(probe().kind is not Kind.BUBBLEWRAP, reason=probe().reason)
ONCE, SESSION = Answer(Decision.ONCE), Answer(Decision.SESSION)
CAUSE = Cause("edit", "s1", model="model-1")
T0_ON_PAY = {".atlas/policies.yaml": 'trust: {caps: {"src/pay/": T0, "*.pem": T0}}\n'}


def deny(reason=""):
    return Answer(Decision.DENY, reason)


class Person:
    """An answer may be a function, which is called when the question is put."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    def approve(self, request):
        self.asked.append(request)
        answer = self.answers.pop(0)
        return answer() if callable(answer) else answer

    def ask(self, question, options):
        return self.approve((question, options))


def workspace_of(repository, mode="accept-edits", person=None, title="A task"):
    return Workspace(repository.repo, repository.config, Permission(Mode(mode), person), title)


def put(workspace, files, cause=CAUSE, **options):
    """Write texts. None removes a file."""
    edits = [
        Edit(path, workspace.read(path), None if text is None else text.encode())
        for path, text in files.items()
    ]
    return workspace.write(edits, cause, **options)


def outcome_of(tool, call):
    try:
        return tool.run(call)
    except AtlasError as error:
        refused = isinstance(error, RefusedError)
        return Outcome(f"{error.cause} {error.fix}", failed=True, refused=refused)


@contextmanager
def tools_of(workspace, hidden_variables=()):
    """A function that calls a tool by its name, as the loop does."""
    steps = itertools.count(1)
    with primitive_tools(workspace, hidden_variables) as tools:

        def use(name, /, cancel=None, **arguments):
            [tool] = [each for each in tools if each.name == name]
            step, more = next(steps), {"cancel": cancel} if cancel else {}
            return outcome_of(tool, Call(arguments, f"c{step}", "s1", step, "model-1", **more))

        yield use
