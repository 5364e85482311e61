"""The stepper: a person decides each thread of a pull request."""

import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath

import click

from atlas_store.errors import AtlasError, UsageError
from atlasd.cli.agent_text import show_diff
from atlasd.cli.output import Styled, say, warn
from atlasd.cli.progress import showing_progress
from atlasd.cli.review_text import show_patch, show_quoted, show_thread
from atlasd.edits import Consent
from atlasd.review.desk import Desk
from atlasd.review.patch import Patch
from atlasd.review.sitting import Item, Sitting, Status

COURTESY = "Thank you for raising this. I would like to keep it as it is in this pull request."
_HUNK_LINES = 6
_CHOICES = {
    "a": "[a]pply and commit",
    "e": "[e]dit",
    "s": "[s]kip with a reply",
    "d": "[d]iscuss",
    "n": "[n]ext",
    "q": "[q]uit",
}


def step_through(sitting: Sitting) -> None:
    """A dry run asks nothing, and goes on as if each patch with no warning were applied."""
    can_ask = not sitting.is_dry and sys.stdin.isatty()
    if sitting.undecided and not (sitting.is_dry or can_ask):
        raise UsageError("There is no terminal for the stepper.", "Pass --auto, or --dry-run.")
    for item in sitting.items:
        is_unsent = can_ask and item.status is Status.SKIPPED and not item.is_replied
        if not (is_unsent or item in sitting.undecided):
            continue
        show_thread(sitting, item)
        if is_unsent:
            say("\n  Your reply, which is not posted yet:")
            show_quoted(item.reply or "")
            if click.confirm("Keep it?", default=True, err=True):
                continue
            sitting.unskip(item)
        if _Step(sitting, item).take() == "q":
            return


class _Step:
    def __init__(self, sitting: Sitting, item: Item) -> None:
        self.sitting, self.item = sitting, item
        self.workspace = sitting.workspace(item)
        self.desk: Desk | None = None
        self.warnings: list[str] = []
        self.typed = b""
        """An edited patch that did not apply, for the next try."""

    def take(self) -> str:
        """Returns the last choice."""
        self._try(self._open)
        if self.sitting.is_dry:
            if self.item.patch and not self.warnings:
                self._try(self._apply)
            return "n"
        actions = {"a": self._apply, "e": self._edit, "s": self._skip, "d": self._discuss}
        while not self.item.answer and (choice := self._choose()) in actions:
            self._try(actions[choice])
        return choice

    def _try(self, action: Callable[[], None]) -> None:
        try:
            action()
        except AtlasError as error:
            self.item.reason = error.cause
            say("  ", Styled(error.cause, "warn"), f" {error.fix}")

    def _choose(self) -> str:
        can = {"a": self.item.patch, "e": self.desk, "d": self.desk and self.sitting.models}
        letters = [letter for letter in _CHOICES if can.get(letter, True)]
        # What was typed while the model worked must not accept a patch that was not yet shown.
        with suppress(OSError, termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        question = "\n" + ", ".join(_CHOICES[letter] for letter in letters)
        choice = click.Choice(letters, case_sensitive=False)
        return str(click.prompt(question, type=choice, show_choices=False, err=True))

    def _open(self) -> None:
        thread = self.item.thread
        if thread.hunk and (thread.is_outdated or thread.is_on_removed_lines):
            say("\n  The reviewer saw:")
            show_diff(thread.hunk.split("\n")[1:][-_HUNK_LINES:])
        self.desk = desk = Desk(self.sitting, self.item, self.sitting.pull.paths)
        if thread.lines:
            say("\n  The code", "" if desk.spot.is_exact else " that is nearest now", ":")
            for row in desk.spot.excerpt():
                say("  ", Styled(row, "strong" if row.startswith(">") else "faint"))
        if desk.has_suggestion:
            self._offer(desk.suggested())
        else:
            self._draft("")

    def _draft(self, remark: str) -> None:
        assert self.desk
        with self.desk.budget() as budget, showing_progress() as progress:
            patch = self.desk.draft(budget, remark, self.item.patch, progress)
        assert self.desk.drafter
        say("\n  The model says:")
        show_quoted(self.desk.drafter.said)
        self._offer(patch)

    def _offer(self, patch: Patch | None) -> None:
        assert self.desk
        self.item.patch, self.typed = patch, b""
        refusals = self.desk.drafter.refusals if self.desk.drafter else []
        tried = f"the model tried what no thread may ask for. {'. '.join(refusals)}."
        self.warnings = [tried] if refusals else []
        if patch:
            show_patch(patch)
            self.warnings += [f"this patch {each}." for each in self.desk.limits.worries(patch)]
        else:
            say("  There is no patch.")
        self.item.reason = f"Warning: {self.warnings[0]}" if self.warnings else ""
        notes = self.workspace.care_for(patch.swaps).notes if patch else ()
        for text in (*self.warnings, *notes):
            warn(text)

    def _apply(self) -> None:
        assert self.item.patch
        self.sitting.fix(self.item, self.item.patch, self.workspace, Consent.GIVEN)
        if not self.sitting.is_dry:
            say(f"  Committed as {self.sitting.checkout.tip[:10]}. No test was run.")

    def _edit(self) -> None:
        """The patch if there is one, else the file."""
        assert self.desk
        patch, sitting = self.item.patch, self.sitting
        if patch is None:
            suffix = PurePath(self.item.thread.path).suffix
            self._offer(self.desk.patch_to(_edited(self.desk.spot.content, suffix), "editor"))
        elif (diff := _edited(self.typed or patch.diff, ".diff")) != patch.diff:
            self.typed = diff
            self._offer(patch.rewritten_as(sitting.repo, sitting.checkout.tip, diff))

    def _skip(self) -> None:
        words = click.prompt("Your reply", default=COURTESY, err=True)
        self.sitting.skip(self.item, words.strip() or COURTESY)

    def _discuss(self) -> None:
        self._draft(f"The author says to you: {click.prompt('To the model', err=True)}")


def _edited(content: bytes, suffix: str) -> bytes:
    try:
        edited = click.edit(content, extension=suffix, require_save=False)
    except click.ClickException as error:
        raise AtlasError(f"{error.message}.", "Set $VISUAL or $EDITOR.") from None
    return content if edited is None else edited
