"""The agent's own tools. Whatever they change goes through `atlasd.edits`."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from atlasd.agent.tool import Tool
from atlasd.agent.tools.bash import Commands
from atlasd.agent.tools.files import Files
from atlasd.agent.tools.finding import finding_tools
from atlasd.agent.tools.talking import question_tool, task_tool
from atlasd.agent.tools.web import web_tool
from atlasd.edits import Workspace
from atlasd.edits.shell import Shell


@contextmanager
def primitive_tools(
    workspace: Workspace, hidden_variables: Collection[str] = ()
) -> Iterator[list[Tool]]:
    """The tools for one turn. At its end, background jobs are stopped and their changes noted."""
    permission = workspace.permission
    with Shell(workspace, hidden_variables) as shell:
        files = Files(workspace)
        yield [
            *files.tools(),
            *Commands(shell, files.expect_changes).tools(),
            *finding_tools(workspace.repo),
            task_tool(),
            *([question_tool(permission)] if permission.approver else []),
            web_tool(permission, workspace.config),
        ]
