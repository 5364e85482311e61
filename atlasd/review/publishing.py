"""Pushing, replying and resolving, in that order. Any step may fail, and a rerun goes on."""

from dataclasses import dataclass, replace
from time import sleep

from atlas_store.errors import AtlasError
from atlasd.review.sitting import Item, Sitting
from atlasd.review.threads import PullRequest, Thread
from atlasd.review_answers import keep_answer

_LOOKS = 5
_SECONDS_BETWEEN_LOOKS = 2


@dataclass(frozen=True)
class Plan:
    """All that would leave the machine, for the user to consent to."""

    commits: list[str]
    remote: str
    replies: list[Item]
    resolutions: list[Item]

    def __bool__(self) -> bool:
        return bool(self.commits or self.replies or self.resolutions)


def plan_of(sitting: Sitting) -> Plan:
    """What is decided, and is not on GitHub yet."""
    checkout, repo = sitting.checkout, sitting.repo
    answered = [(item, item.answer) for item in sitting.items if item.answer]
    fixes = [answer.commit for _, answer in answered if answer.commit]
    must_push = not all(repo.is_ancestor(fix, sitting.pull.head) for fix in fixes)
    return Plan(
        checkout.unpushed() if must_push else [],
        checkout.remote(sitting.page.hub) if must_push else "",
        [item for item, _ in answered if item.thread.can_reply and not item.is_replied],
        [
            item
            for item, answer in answered
            if answer.commit and item.thread.can_resolve and not answer.is_resolved
        ],
    )


def publish(sitting: Sitting, plan: Plan) -> None:
    """Carry out a plan that has the user's consent. Each item records how far it came."""
    if plan.commits:
        sitting.checkout.push(plan.remote)
        sitting.is_pushed = True
    # People may have written while the user stepped, and a new comment must not be resolved away.
    threads = {thread.id: thread for thread in _with_fixes(sitting).threads}
    for item in sitting.items:
        if item not in plan.replies and item not in plan.resolutions:
            continue
        if (thread := threads.get(item.thread.id)) is None:
            item.is_resolved, item.reason = True, "Somebody resolved it meanwhile."
        elif thread.request != item.thread.request:
            item.reason = "Its comments have changed meanwhile, so nothing was posted."
        else:
            _post(sitting, plan, item, thread)


def _post(sitting: Sitting, plan: Plan, item: Item, thread: Thread) -> None:
    assert item.answer and item.reply
    is_submitted = thread.reply is None or thread.reply.is_shown
    if item in plan.replies:
        if thread.reply is None:
            is_submitted = sitting.page.reply(thread, item.reply)
        item.is_replied = True
    if not is_submitted:
        item.reason = "The reply waits in your pending review. Submit that on GitHub."
    elif item in plan.resolutions:
        item.is_resolved = sitting.page.resolve(thread)
        keep_answer(sitting.repo, replace(item.answer, is_resolved=item.is_resolved))


def _with_fixes(sitting: Sitting) -> PullRequest:
    """The pull request, once GitHub itself says that it holds every fix. It can lag a push."""
    repo = sitting.repo
    fixes = [item.answer.commit for item in sitting.items if item.answer and item.answer.commit]
    for look in range(_LOOKS):
        sleep(_SECONDS_BETWEEN_LOOKS if look else 0)
        pull = sitting.page.read()
        if all(repo.find_commit(pull.head) and repo.is_ancestor(fix, pull.head) for fix in fixes):
            return pull
    cause = f"GitHub does not show the fixes in #{pull.number}, so nothing was posted."
    raise AtlasError(cause, "If somebody else has pushed, pull first.")
