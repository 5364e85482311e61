"""`atlas review --local`: what Atlas's checks, and then a model, say of the present change."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from atlas_miners.sentinel import Subject
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.claims import api_surface, mutation_touched
from atlas_receipts.inquiry import Inquiry
from atlas_store import git
from atlas_store.change import store_working_tree
from atlas_store.errors import AtlasError
from atlasd.agent.compaction import clipped, room_in
from atlasd.agent.secrecy import Secrecy
from atlasd.models.asking import Models, Request
from atlasd.models.messages import UserMessage
from atlasd.models.usage import Usage
from atlasd.palette.draft import commit_tree
from atlasd.palette.review import Review, review
from atlasd.palette.slips import Kind
from atlasd.review.limits import Limits, new_budget
from atlasd.templates import render

ROLE = "judge"
_MAX_COMMENTS = 8
_COMMENT = re.compile(r"(?m)^(?:[-*] |\d+\. )?`?(.+?):(\d{1,9})`?:? +(.+)$")


@dataclass(frozen=True)
class Opinion:
    """A model's comments. They are guesses, and decide nothing."""

    model: str
    comments: list[Finding]
    used: Usage
    note: str = ""


@dataclass(frozen=True)
class LocalReview:
    """What was found without a model."""

    history: Review
    subject: Subject
    survivors: Claim
    api: Claim

    @property
    def has_faults(self) -> bool:
        """Landmines and companions are only advice."""
        slips = (slip for slip in self.history.slips if slip.kind is not Kind.COMPANION)
        failed = Status.FAIL in (self.survivors.status, self.api.status)
        return failed or any(slips) or bool(self.history.reversals)

    @property
    def unchecked(self) -> list[Claim]:
        """The checks that had something to check, and could not."""
        return [
            claim
            for claim in (self.survivors, self.api)
            if claim.reason.startswith("could not check")
            or claim.facts.get("verdict") == "inconclusive"
        ]


def review_locally(inquiry: Inquiry) -> LocalReview:
    """Look at a change that ends at the working tree."""
    repo, base = inquiry.repo, inquiry.change.base
    draft = commit_tree(repo, store_working_tree(repo), base)
    head = repo.head()
    is_committed = head and not repo.git("diff-tree", "-r", head, draft, "--")
    subject = Subject.committed(repo, "HEAD") if is_committed else Subject.staged(repo)
    subject = replace(subject, commit=draft, parents=(base,) if base else ())
    return LocalReview(
        review(subject, inquiry.config, inquiry.progress, inquiry.change),
        subject,
        _checked("mutation_touched", mutation_touched.check, inquiry),
        _checked("api_surface", api_surface.check, inquiry),
    )


def opinion_on(found: LocalReview, inquiry: Inquiry, models: Models) -> Opinion:
    """One call. A comment that is not on a changed line is dropped."""
    info, budget, secrecy = models.info(ROLE), new_budget(inquiry.config), Secrecy(inquiry.config)
    whole = _described(found, secrecy)
    text = clipped(whole, room_in(info) * 0.8)
    request = Request([UserMessage(text)], render("prompts/review-local.v1.txt"), purpose="review")
    inquiry.progress(f"Asking {info.model}", 0, 0)
    try:
        reply = models.ask(ROLE, request, budget=budget)
    except AtlasError as error:
        return Opinion(info.model, [], budget.used, f"It gave no answer. {error.cause}")
    lines = {file.path: file.lines for file in inquiry.change.files}
    said = _COMMENT.findall(secrecy.hidden(reply.message.text))
    comments = [
        Finding(Level.NOTE, words.strip(), path, int(line))
        for path, line, words in said
        if int(line) in lines.get(path, ())
    ]
    notes = {
        "It saw only a part of the change.": text != whole,
        "Its answer was cut short.": reply.finish != "stop",
        "Comments that were not on a changed line were dropped.": len(comments) < len(said),
        "Its answer named no line.": not said and "NONE" not in reply.message.text.upper(),
    }
    note = " ".join(words for words, holds in notes.items() if holds)
    return Opinion(reply.model, comments[:_MAX_COMMENTS], budget.used, note)


def _checked(name: str, check: Callable[[Inquiry], Claim], inquiry: Inquiry) -> Claim:
    try:
        return check(inquiry)
    except AtlasError as error:
        return Claim(name, Status.SKIPPED, f"could not check: {error.cause} {error.fix}")


def _described(found: LocalReview, secrecy: Secrecy) -> str:
    repo, change = found.subject.repo, found.history.change
    sides = (change.base or repo.empty_tree(), str(found.subject.commit))
    rows, number = [], 0
    for path in filter(Limits.may_read, (file.path for file in change.files)):
        diff = repo.git("diff-tree", "-r", "-U10", *git.PLAIN_DIFF, *sides, "--", path)
        rows.append(f"\nFile {path}")
        hunks = secrecy.hidden(diff.decode(errors="replace")).partition("\n@@")
        for row in "".join(hunks[1:]).split("\n")[1:]:
            if header := re.match(r"@@ -\S+ \+(\d+)", row):
                number = int(header[1]) - 1
            number += row.startswith((" ", "+"))
            rows.append(f"{number if row.startswith('+') else '':>5} {row}")
    known = [
        f"{each.place} {each.message}" for each in found.survivors.findings + found.api.findings
    ]
    return "\n".join([*rows, "\nThe checks found:", secrecy.hidden("\n".join(known)) or "nothing"])
