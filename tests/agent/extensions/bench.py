"""Opening a run's extensions, with a scripted person to ask."""

import json
from contextlib import contextmanager

from atlasd.agent.extensions.opening import open_extensions
from atlasd.agent.tool import Call
from atlasd.agent.toolbox import Toolbox
from atlasd.edits import Answer, Decision, Mode, Permission, Workspace
from atlasd.models.messages import ToolCall


class Person:
    def __init__(self, decision=Decision.ONCE):
        self.decision, self.requests = decision, []

    def approve(self, request):
        self.requests.append(request)
        return Answer(self.decision)


class Bench:
    def __init__(self, workspace, extensions, warnings):
        self.workspace, self.extensions, self.warnings = workspace, extensions, warnings
        self.toolbox = Toolbox(extensions.tools, extensions)

    def use(self, tool, /, **arguments):
        wish = ToolCall("call_1", tool, json.dumps(arguments))
        return self.toolbox.use(wish, Call({}, "call_1", "session-1", 1, "model-1"))


def configure(repository, where=".git/atlas", **sections):
    repository.write({f"{where}/config.yaml": json.dumps(sections)})


@contextmanager
def opened(repository, mode=Mode.BYPASS, person=None, **options):
    workspace, warnings = (
        Workspace(repository.repo, repository.config, Permission(mode, person)),
        [],
    )
    with open_extensions(workspace, session="session-1", warn=warnings.append, **options) as found:
        yield Bench(workspace, found, warnings)
