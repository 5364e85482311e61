"""The commands that start with a slash. Many run the `atlas` command of the same purpose."""

import re
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING

from rich.text import Text

from atlas_store import git
from atlas_store.errors import UsageError
from atlas_store.words import a_few, counted
from atlasd.agent.sessions.store import find_session, transcripts
from atlasd.edits import Mode
from atlasd.models.usage import Usage
from atlasd.orchestrate.lens.verdicts import rate
from atlasd.orchestrate.trace.gathering import usage_under
from atlasd.text import duration, printable
from atlasd.tui import guide, look
from atlasd.tui.attachments import path_of
from atlasd.tui.blocks import Block, Reply
from atlasd.tui.completion import quoted, words_in
from atlasd.tui.story import remark, retold
from atlasd.tui.terminal import run_in_terminal
from atlasd.tui.work import Job

if TYPE_CHECKING:
    from atlasd.tui.chat import Chat

_COMMAND = re.compile(r"/([a-z-]*)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
"""`/usr/bin is missing` is a message."""
_CHECK = re.compile(r"(?:^|\s)--check[ =]")
_CLIPBOARDS = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"])
_CLIPBOARD_SECONDS = 3
_SESSIONS_OFFERED = 100
_ONLY_SHOWING = frozenset({"--list", "--dry-run", "--help", "-h"})


def is_command(text: str) -> bool:
    """Whether what was typed is meant as one."""
    return bool(_COMMAND.fullmatch(text))


class Commands:
    """Each command is a method, which takes the rest of the line."""

    def __init__(self, chat: "Chat") -> None:
        self.chat, self.conversation, self.repo = chat, chat.conversation, chat.work.repo
        self._earlier: dict[str, str] = {}

    def run(self, text: str) -> None:
        """Run what `is_command` holds for."""
        [(name, rest)] = _COMMAND.findall(text)
        if (name := name.lower() or "help") not in guide.COMMANDS:
            near = "".join(f"Try /{each}. " for each in get_close_matches(name, guide.COMMANDS, 1))
            raise UsageError(f"There is no command /{name}.", f"{near}/help lists them all.")
        if rest and not guide.COMMANDS[name][0]:
            raise UsageError(f"/{name} takes nothing after it.", f"Send /{name} alone.")
        getattr(self, f"_{name}")(rest.strip())

    def choices(self, name: str) -> Mapping[str, str]:
        """What may follow a command, described."""
        added = dict.fromkeys(map(quoted, self.conversation.attachments.added), "")
        offers = {"mode": guide.MODES, "model": self.conversation.roles, "drop": added}
        return {**offers, "sessions": self._earlier}.get(name, {})

    def _help(self, _: str) -> None:
        self.chat.show_from_start(guide.manual())

    def _model(self, choice: str) -> None:
        def tell(_: None) -> None:
            self._say(f"Talking to {self.conversation.model} until you quit.")

        if choice:
            self.chat.exclusively("Choosing", lambda _: self.conversation.choose(choice), tell)
        else:
            self._say("Name a role, or PROVIDER/MODEL, such as ollama/qwen3-coder.")
            self.chat.prompt.put("/model ", with_menu=True)

    def _roles(self, _: str) -> None:
        def describe(_: Job) -> list[Text]:
            self.conversation.choose(self.conversation.choice)
            return [
                look.line(
                    (f"{role:<12}", look.ACCENT), model, ("  in use" * (role == used), look.FAINT)
                )
                for role, model in self.conversation.roles.items()
            ]

        used = self.conversation.role
        self._print(describe)

    def _mode(self, mode: str) -> None:
        if not mode:
            return self.chat.prompt.put("/mode ", with_menu=True)
        if (mode := mode.lower()) not in guide.MODES:
            raise UsageError(f"There is no mode {mode!r}.", f"Use {', '.join(guide.MODES)}.")
        self.chat.require_idle()
        self.conversation.permission.mode = Mode(mode)
        return self._say(f"The mode is {mode}. {guide.MODES[mode]}.")

    def _goal(self, rest: str) -> None:
        text, *checks = (each.strip() for each in _CHECK.split(rest, maxsplit=1))
        if rest.endswith("--check") or (checks and not text):
            raise UsageError("That is half a goal.", "Write /goal TEXT --check COMMAND.")
        check = re.sub(r"""^(["'])((?:(?!\1).)*)\1$""", r"\2", checks[0]) if checks else None
        self.chat.with_model(lambda given: self.conversation.pursue(text, check, given))

    def _add(self, rest: str) -> None:
        def add(_: Job) -> list[Text]:
            added = a_few(self.conversation.attachments.add(words_in(rest)), 8)
            return look.lines(f"The agent is kept up to date on {added}.", look.FAINT)

        self._print(add) if rest else self.chat.prompt.put("/add ", with_menu=True)

    def _drop(self, rest: str) -> None:
        self.conversation.attachments.drop(paths := words_in(rest))
        self._say(f"Dropped {a_few(paths) or 'every file and output'}. What was sent stays sent.")

    def _context(self, request: str) -> None:
        def describe(job: Job) -> list[Text]:
            if request:
                return job.atlas("context", "--", request)
            held, session = self.conversation.attachments, self.conversation.session
            used = self.conversation.context_used
            window = f"{used:.0%} used at the last reply" if used else "not known until a reply"
            rows = [("window", window)]
            rows += [("added", path) for path in held.added]
            rows += [("output", f"of `{command}`, not yet sent") for command in held.outputs]
            told = [look.line((f"{label:<8}", look.FAINT), text) for label, text in rows]
            for last in find_session(job.repo, session).of("context")[-1:] if session else ():
                told += [Text(), look.line(("What Atlas gathered for the last turn", look.STRONG))]
                told += job.atlas("context", f"--manifest={last['manifest']}")
            return told

        self._print(describe)

    def _diff(self, rest: str) -> None:
        paths = [path_of(self.repo, word) for word in words_in(rest)]
        self._print(lambda job: job.atlas("g", "diff", "--", *paths))

    def _commit(self, message: str) -> None:
        def new_files(job: Job) -> list[str] | None:
            """Those of the session, or None if the user has staged what is to be committed."""
            if git.fields(job.repo.git("diff", "--cached", "--name-only", "-z")):
                return None
            session = self.conversation.session
            records = find_session(job.repo, session).records if session else ()
            written = {path for record in records for path in record.get("changed", ())}
            others = git.fields(job.repo.git("ls-files", "-z", "--others", "--exclude-standard"))
            return sorted(written.intersection(others))

        def commit(new: list[str] | None) -> None:
            words = ["--all"] * (new is not None) + [f"--message={message}"] * bool(message)
            if new:
                self.repo.git("add", "--intent-to-add", "--", *new)
            try:
                self._hand("g", "commit", *words)
            finally:
                if new:  # A commit that was stopped leaves git's index as it found it.
                    self.repo.git("reset", "--quiet", "--", *new)

        self.chat.exclusively("Staging", new_files, commit)

    def _undo(self, rest: str) -> None:
        def undo(job: Job) -> list[Text]:
            return job.atlas("undo", *words_in(rest))

        def tell(rows: list[Text]) -> None:
            self.chat.show_from_start(Block(rows))
            if self.conversation.session and _ONLY_SHOWING.isdisjoint(words_in(rest)):
                # Otherwise the agent would go on believing in its edits.
                told = "\n".join(row.plain for row in rows)
                self.conversation.attachments.outputs[f"atlas undo {rest}".strip()] = told

        self.chat.exclusively("Undoing", undo, tell)

    def _compact(self, _: str) -> None:
        def tell(has_shrunk: bool) -> None:
            if not has_shrunk:
                self._say("There is nothing to summarise yet.")

        self.conversation.current()
        self.chat.with_model(self.conversation.compact, tell, can_steer=False)

    def _sessions(self, name: str) -> None:
        def read(job: Job) -> tuple[str, Usage, list[Block]]:
            found = find_session(job.repo, name)
            return found.id, usage_under(job.repo, found.id), retold(found)

        def offer(found: dict[str, str]) -> None:
            self._earlier = found
            if not found:
                self._say("There is no session yet.")
            elif not self.chat.prompt.text:
                self.chat.prompt.put("/sessions ", with_menu=True)

        if name:
            self.chat.exclusively("Reading", read, lambda found: self._open(*found))
        else:
            self.chat.exclusively("Reading", _list_sessions, offer)

    def _new(self, _: str) -> None:
        self.chat.require_idle()
        self._open(
            None, Usage(), [guide.welcome(self.repo, has_model=bool(self.conversation.model))]
        )

    def _good(self, _: str) -> None:
        self._rate(is_good=True)

    def _bad(self, _: str) -> None:
        self._rate(is_good=False)

    def _copy(self, _: str) -> None:
        def copy(_: Job) -> list[Text]:
            how = "Asked your terminal to copy"
            for command in (each for each in _CLIPBOARDS if shutil.which(each[0])):
                with suppress(subprocess.SubprocessError):
                    subprocess.run(
                        command,
                        input=text.encode(),
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        timeout=_CLIPBOARD_SECONDS,
                        check=True,
                    )
                    how = "Copied"
            return look.lines(
                f"{how} the last reply, {counted(len(text), 'character')}.", look.FAINT
            )

        if not (text := printable(self.chat.story.last_reply)):
            raise UsageError("There is no reply to copy.", "Ask something first.")
        self.chat.app.copy_to_clipboard(text)
        self._print(copy)

    def _init(self, rest: str) -> None:
        self.chat.require_idle()
        self._hand("init", *words_in(rest))

    def _quit(self, _: str) -> None:
        self.chat.app.exit()

    def _rate(self, *, is_good: bool) -> None:
        def note(job: Job) -> list[Text]:
            teaches = rate(job.repo, session, is_good=is_good).teaches
            lesson = "The lens learns from it" if teaches else "It changed no source to learn from"
            return look.lines(f"Rated {'good' if is_good else 'bad'}. {lesson}.", look.FAINT)

        session = self.conversation.current()
        self._print(note)

    def _open(self, session: str | None, spent: Usage, blocks: list[Block]) -> None:
        self.conversation.begin(session, spent)
        replies = (each.source for each in reversed(blocks) if isinstance(each, Reply))
        self.chat.story.last_reply = next(replies, "")
        self.chat.story.log.show(blocks)

    def _hand(self, *args: str) -> None:
        code = run_in_terminal(self.chat.app, self.repo, *args)
        name = " ".join(word for word in args if not word.startswith("-"))
        self._say(f"`atlas {name}` " + (f"exited with {code}." if code else "is done."))

    def _print(self, make: Callable[[Job], list[Text]]) -> None:
        """During a turn too. Otherwise it is the work in hand, which Ctrl-C cancels."""

        def show(rows: list[Text]) -> None:
            self.chat.show_from_start(Block(rows))

        if self.chat.job:
            self.chat.work.start(make, show, self.chat.complain)
        else:
            self.chat.exclusively("Working", make, show)

    def _say(self, text: str) -> None:
        self.chat.show(remark(text))


def _list_sessions(job: Job) -> dict[str, str]:
    own = (each for each in transcripts(job.repo) if each.parent is None and each.title)
    return {
        each.id: f"{duration(time.time() - each.updated_at) + ' ago':<16}{each.title[:200]}"
        for each in islice(own, _SESSIONS_OFFERED)
    }
