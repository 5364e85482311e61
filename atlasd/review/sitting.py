"""One run over a pull request: what both modes do to a thread, and what became of each."""

import time
from dataclasses import dataclass, field, replace
from enum import StrEnum

from atlas_store.config import Config
from atlasd.edits import Consent, Mode, Permission, Workspace
from atlasd.models.asking import Models
from atlasd.models.usage import Usage
from atlasd.review.checkout import TRAILER, Checkout
from atlasd.review.drafting import ROLE
from atlasd.review.patch import Patch
from atlasd.review.pulls import PullRequestPage
from atlasd.review.threads import Thread
from atlasd.review_answers import Answer, answers, drop_answer, keep_answer

_SUBJECT_CHARACTERS = 72


class Status(StrEnum):
    """What became of a thread."""

    FIXED = "fixed"
    SKIPPED = "skipped"
    LEFT = "left"


@dataclass
class Item:
    """A thread, and how far it has come."""

    thread: Thread
    answer: Answer | None = None
    patch: Patch | None = None
    reason: str = ""
    """Why it was left, or why its reply or its resolution is outstanding."""
    is_replied: bool = False
    is_resolved: bool = False
    used: Usage = field(default_factory=Usage)

    @property
    def status(self) -> Status:
        if self.answer and self.answer.commit:
            return Status.FIXED
        return Status.SKIPPED if self.answer else Status.LEFT

    @property
    def reply(self) -> str | None:
        """The text to post."""
        if self.answer and self.answer.commit:
            words = self.answer.words.rstrip(".")
            return f"Thanks, done in {self.answer.commit}" + (f": {words}." if words else ".")
        return self.answer.words if self.answer else None


class Sitting:
    """It commits, and never pushes or posts. In a dry run it does not even commit."""

    def __init__(
        self,
        checkout: Checkout,
        config: Config,
        page: PullRequestPage,
        models: Models | None,
        *,
        is_dry: bool,
    ) -> None:
        self.checkout, self.config, self.page, self.is_dry = checkout, config, page, is_dry
        self.repo, self.pull = checkout.repo, checkout.pull
        self.models = models if models and models.has(ROLE) else None
        self.is_pushed = False
        known, fixes = answers(self.repo), checkout.fixes()
        self.items = [Item(each, is_replied=bool(each.reply)) for each in self.pull.threads]
        for item in self.items:
            url = item.thread.request.url
            if url in fixes:
                item.answer = replace(known.get(url) or self._answer(item), commit=fixes[url])
            elif url in known and known[url].commit is None:
                item.answer = known[url]
            elif item.is_replied:
                item.reason = "You have replied already."

    @property
    def undecided(self) -> list[Item]:
        return [item for item in self.items if not (item.answer or item.is_replied)]

    def workspace(self, item: Item) -> Workspace:
        """One for each thread, as each is one turn."""
        title = f"Review of #{self.pull.number}, {item.thread.place}"
        return Workspace(self.repo, self.config, Permission(Mode.ACCEPT_EDITS), title)

    def skip(self, item: Item, words: str) -> None:
        """Answer a thread with no fix. It stays open."""
        item.patch = None
        self._decide(item, replace(self._answer(item), words=words))

    def unskip(self, item: Item) -> None:
        """Take back a skip whose reply is not posted."""
        item.answer = None
        drop_answer(self.repo, item.thread.request.url)

    def fix(self, item: Item, patch: Patch, workspace: Workspace, consent: Consent) -> None:
        """Commit a patch as the answer to a thread."""
        thread, checkout = item.thread, self.checkout
        checkout.require_unedited(patch)
        subject = patch.summary.rstrip(".")
        if not 0 < len(subject) <= _SUBJECT_CHARACTERS:
            subject = f"Address the review of {' '.join(thread.place.split())}"
        if self.is_dry:
            checkout.tip = patch.commit_on(self.repo, checkout.tip, subject)
        else:
            message = f"{subject}\n\n{TRAILER}: {thread.request.url}"
            checkout.commit(workspace, patch, consent, message)
        item.patch = patch
        self._decide(item, replace(self._answer(item), commit=checkout.tip, words=patch.summary))

    def _answer(self, item: Item) -> Answer:
        thread = item.thread
        where = (thread.request.url, thread.id, self.pull.number, thread.path)
        return Answer(*where, None, "", time.time())

    def _decide(self, item: Item, answer: Answer) -> None:
        item.answer, item.reason = answer, ""
        if not self.is_dry:
            keep_answer(self.repo, answer)
