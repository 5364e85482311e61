"""A model's patch for a thread.

This is not `run_agent`, because strangers write the prompt. Whatever tools that is given, it starts
the user's hooks and MCP servers and briefs the model from the working tree, and its edits go to
disk at once. Here three tools read one commit and write to memory, until the patch is accepted.
"""

import json
import posixpath
from collections.abc import Callable
from dataclasses import replace

from atlas_store import git
from atlas_store.errors import UsageError
from atlasd.agent.compaction import clipped, room_in
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.agent.toolbox import checked_arguments, run_tool, specs_of
from atlasd.agent.tools.matching import replaced
from atlasd.agent.tools.rewriting import as_seen, encoded, rewritten, split
from atlasd.edits import Cause, Edit, RefusedError
from atlasd.models.asking import ModelError, Models, Request
from atlasd.models.budget import Budget
from atlasd.models.messages import Message, ToolCall, ToolResult, UserMessage
from atlasd.review.limits import MAX_TURNS, NEAR_LINES, Limits
from atlasd.review.patch import Patch, file_at
from atlasd.review.threads import Thread
from atlasd.templates import render

ROLE = "editor"
_LINES_READ = 300
_MATCHES = 50
_TEXT = {"type": "string"}


class Drafter:
    """One conversation about one thread."""

    def __init__(
        self, models: Models, thread: Thread, limits: Limits, tip: str, session: str
    ) -> None:
        self._models, self._limits, self._tip, self._session = models, limits, tip, session
        self._room = room_in(models.info(ROLE))
        self._edits: dict[str, Edit] = {}
        self._plan = ""
        self._quoted = encoded("".join(f"{each.body}\n" for each in thread.shown))
        """What people wrote. A line that the model takes from it stays theirs."""
        self._messages: list[Message] = [UserMessage(self._fitted(_briefing(thread, limits)))]
        self.said = ""
        """The model's last words."""
        self.refusals: list[str] = []
        """What it tried that no thread may have."""
        read = parameters("path", path=_TEXT, offset={"type": "integer", "minimum": 1})
        edit = parameters("path", "old", "new", path=_TEXT, old=_TEXT, new=_TEXT, plan=_TEXT)
        editing = "Replace `old`, which must match once. An empty `old` makes a new file."
        self._tools = [
            Tool("read", "Show a committed file, from line `offset`.", read, self._read),
            Tool(
                "grep", "Find plain text in the commit.", parameters("text", text=_TEXT), self._grep
            ),
            Tool("edit", editing, edit, self._edit),
        ]

    def draft(self, budget: Budget, remark: str, on_turn: Callable[[], None]) -> Patch | None:
        """Work until the model answers. `remark` is the user's, or what verification found."""
        if remark:
            self._messages.append(UserMessage(self._fitted(remark)))
        system = render("prompts/review-thread.v1.txt", turns=str(MAX_TURNS))
        specs = specs_of(self._tools)
        while True:
            budget.step()
            on_turn()
            request = Request(tuple(self._messages), system, specs, None, "review", self._session)
            reply = self._models.ask(ROLE, request, budget=budget)
            if reply.finish != "stop":
                raise ModelError(f"{reply.model} gave no whole reply.", "Try again.")
            self._messages += [reply.message, *map(self._use, reply.message.calls)]
            if not reply.message.calls:
                break
        self.said = self._limits.hidden(reply.message.text.strip())
        cause = Cause("review", self._session, model=reply.model, fingerprint=reply.fingerprint)
        cause = replace(cause, plan=self._plan, quoted=self._quoted)
        self._edits = {path: e for path, e in self._edits.items() if e.before != e.after}
        edits = tuple(self._edits.values())
        return Patch(edits, cause, self._limits.sentence(self.said)) if edits else None

    def go_on_from(self, patch: Patch | None) -> None:
        """Take up the patch as the user now has it, which may be a suggestion, theirs or none."""
        edits = {each.path: each for each in patch.edits} if patch else {}
        if patch and patch.cause.is_by_person:
            self._quoted += patch.lines_beyond()
        elif patch:
            self._quoted = patch.cause.quoted
        if edits != self._edits:
            self._edits = edits
            diff = as_seen(patch.diff) if patch else "nothing"
            self._messages.append(UserMessage(self._fitted(f"The whole patch is now:\n{diff}")))

    def _use(self, wish: ToolCall) -> ToolResult:
        tool = next((each for each in self._tools if each.name == wish.name), None)
        try:
            if tool is None:
                outcome = Outcome(f"There is no tool {wish.name!r}.", failed=True, refused=True)
            else:
                outcome = run_tool(tool, Call(checked_arguments(tool, wish)))
        except ValueError as error:
            outcome = Outcome(f"Error: {error}", failed=True)
        text = self._fitted(outcome.text)
        if outcome.refused:
            self.refusals.append(text.removeprefix("Refused. ").partition(". ")[0].rstrip("."))
        return ToolResult(wish.id, wish.name, text, outcome.failed)

    def _fitted(self, text: str) -> str:
        return clipped(self._limits.hidden(text), self._room / 3)

    def _content(self, path: str) -> bytes | None:
        if path in self._edits:
            return self._edits[path].after
        if path.startswith(("/", "~", "..")) or not self._limits.may_read(path):
            raise RefusedError(f"This thread may not read {path}.", "Keep to the project's code.")
        return file_at(self._limits.repo, self._tip, path)

    def _read(self, call: Call) -> Outcome:
        path, first = posixpath.normpath(call.arguments["path"]), call.arguments.get("offset", 1)
        if (content := self._content(path)) is None or b"\0" in content:
            raise UsageError(f"{path} is no committed text file.", "`grep` finds files.")
        # Before it is cut into pages, as a key is known only by its first line.
        lines = split(self._limits.hidden(as_seen(content)))
        rows = enumerate(lines[int(first) - 1 :][:_LINES_READ], int(first))
        return Outcome("".join(f"{n}\t{row}" for n, row in rows) + f"\n[Of {len(lines)} lines.]")

    def _grep(self, call: Call) -> Outcome:
        """It searches what `read` would show, so that no secret can be guessed piece by piece."""
        text, repo = call.arguments["text"], self._limits.repo
        names = git.fields(repo.git("grep", "-zlIF", "-e", text, self._tip, "--", ok=(0, 1)))
        paths = [name.partition(":")[2] for name in names]
        found = [
            f"{path}:{number}: {line.strip()[:200]}"
            for path in list(filter(self._limits.may_read, paths))[:_MATCHES]
            for number, line in enumerate(
                split(self._limits.hidden(as_seen(self._content(path) or b""))), 1
            )
            if text in line
        ]
        return Outcome("\n".join(found[:_MATCHES]) or "No match.")

    def _edit(self, call: Call) -> Outcome:
        path = posixpath.normpath(call.arguments["path"])
        self._limits.check_path(path)
        content = self._content(path)
        text = replaced(as_seen(content or b""), call.arguments["old"], call.arguments["new"])
        after = rewritten(content, text) if content else encoded(text)
        edit = Edit(path, file_at(self._limits.repo, self._tip, path), after)
        self._limits.check(edit)
        self._edits[path], self._plan = edit, call.arguments.get("plan") or self._plan
        return Outcome(f"Edited {path}.")


def _briefing(thread: Thread, limits: Limits) -> str:
    comments = [
        {"by": "the author" if each.is_own else each.author, "text": each.body}
        for each in thread.shown
    ]
    parts = [f"The thread, on {thread.path}:", json.dumps(comments, ensure_ascii=False, indent=1)]
    if thread.lines and not limits.spot.is_exact:
        parts += ["The code has changed since. The reviewer saw this:", thread.hunk]
    spot = replace(limits.spot, content=encoded(limits.hidden(as_seen(limits.spot.content))))
    return "\n".join([*parts, "The code now:", *spot.excerpt(NEAR_LINES)])
