"""The work on one thread, up to a patch."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from atlas_store.errors import AtlasError
from atlas_store.progress import Progress, silent
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.stats import note_turn
from atlasd.edits import Cause, Edit
from atlasd.edits.cause import new_id
from atlasd.models.budget import Budget, OverBudgetError
from atlasd.review.drafting import Drafter
from atlasd.review.limits import Limits, new_budget
from atlasd.review.patch import Patch, file_at
from atlasd.review.sitting import Item, Sitting
from atlasd.review.spots import spot_of


class Desk:
    """Making one raises `AtlasError` if the thread's file is gone."""

    def __init__(self, sitting: Sitting, item: Item, others: frozenset[str] = frozenset()) -> None:
        self.sitting, self.item, self.thread = sitting, item, item.thread
        self.session, self._began = f"review-{sitting.pull.number}-{new_id()}", time.time()
        repo, path, tip = sitting.repo, item.thread.path, sitting.checkout.tip
        if (content := file_at(repo, tip, path)) is None or b"\0" in content:
            raise AtlasError(f"{path} is gone, or is no text file.", "Answer by hand.")
        self.spot = spot_of(item.thread, file_at(repo, sitting.pull.head, path) or b"", content)
        secrecy, token = Secrecy(sitting.config), sitting.page.hub.token
        self.limits = Limits(repo, secrecy, token, path, self.spot, others)
        self.drafter: Drafter | None = None

    def patch_to(self, content: bytes, tool: str) -> Patch | None:
        """The patch that gives the thread's file a person's content, if it has other content."""
        edit = Edit(self.thread.path, self.spot.content, content)
        cause = Cause(tool, self.session, is_by_person=True)
        return Patch((edit,), cause) if content != edit.before else None

    @property
    def has_suggestion(self) -> bool:
        """Whether there is one that fits. Like GitHub, Atlas applies none to changed lines."""
        return self.spot.is_exact and self.thread.request.suggestion is not None

    def suggested(self) -> Patch | None:
        """The suggestion as a patch, with no model."""
        patch = self.patch_to(
            self.spot.replaced_by(self.thread.request.suggestion or ""), "suggestion"
        )
        if patch:
            self.limits.check(patch.edits[0])
        return patch

    def draft(
        self, budget: Budget, remark: str = "", on: Patch | None = None, progress: Progress = silent
    ) -> Patch | None:
        """The model's patch, perhaps after a remark `on` an earlier one."""
        models, tip = self.sitting.models, self.sitting.checkout.tip
        if models is None:
            raise AtlasError(self._why_a_model(), "Bind one: see `atlas models`.")
        self.limits.check_path(self.thread.path)
        self.drafter = self.drafter or Drafter(models, self.thread, self.limits, tip, self.session)
        self.drafter.go_on_from(on)
        patch = self.drafter.draft(
            budget, remark, lambda: progress("Drafting, turn", budget.steps, 0)
        )
        # If it only talked, the patch is not its own, and its words are not for the reviewer.
        return on if on and patch and patch.edits == on.edits else patch

    @contextmanager
    def budget(self) -> Iterator[Budget]:
        """The caps of a thread. What is spent within them is noted, however the block ends."""
        budget = new_budget(self.sitting.config)
        try:
            yield budget
        except OverBudgetError as error:
            error.fix = "Discuss it to go on with new caps, or edit by hand."
            raise
        finally:
            self.item.used += budget.used
            if self.drafter:
                request = f"Address {self.thread.request.url}"
                note_turn(
                    self.sitting.repo, self.session, self._began, request, used=self.item.used
                )

    def _why_a_model(self) -> str:
        if self.thread.request.suggestion is None:
            return "It takes a model, and none is in use."
        if self.spot.is_exact:
            return "You have answered its suggestion, and no model is in use to read that."
        return "The lines under its suggestion have changed, and no model is in use."
