"""Starting, steering, answering, pausing and discarding a task."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from atlas_store.config import load_config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.locks import Lock, holding
from atlas_store.repo import BorrowingRepo, Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import new_session, queue_request
from atlasd.agent.task import Task, surroundings_for
from atlasd.edits import Answer, Decision, RefusedError
from atlasd.edits.enclosure import AGENT_SHELL
from atlasd.orchestrate.copies import Copy, all_copies, make_copy, remove_copy, update
from atlasd.orchestrate.tasks.mailbox import Mailbox
from atlasd.orchestrate.tasks.records import (
    STARTING,
    Settings,
    State,
    Stored,
    TaskInfo,
    control_lock,
    describe,
    find_task,
    pause_flag,
    state_of,
    transcript_of,
)

MAX_OPEN = 50
_WAIT_SECONDS = 120
_EXIT_SECONDS = 5
_LOOK_AGAIN_SECONDS = 0.05

Launch = Callable[[Repo, str, Path], None]
"""Has `atlas task perform ID` run in the background. The path is for its output."""


def start_task(repo: Repo, prompt: str, settings: Settings, launch: Launch) -> TaskInfo:
    """Copy the worktree as it is now, and set a worker going there."""
    repo = users_worktree(repo)
    _check_request(repo, prompt, settings)
    if len(all_copies(repo)) >= MAX_OPEN:
        cause = f"{MAX_OPEN} tasks are open, which is the limit."
        raise UsageError(cause, "Merge or discard some: `atlas task list` shows them.")
    with make_copy(repo, "a task that did not start") as copy:
        stored = Stored(_session(copy, prompt), settings)
        replace(stored, phase=State.PAUSED).save(copy)
    with controlling(repo):
        return _set_going(copy, stored, launch)


def resume_task(
    repo: Repo, name: str, launch: Launch, settings: Settings | None = None
) -> TaskInfo:
    """Go on where the task stopped. `settings` replace the earlier ones, as far as they are set."""
    with controlling(repo := users_worktree(repo)):
        task, stored = _real_task(repo, name)
        if task.state.is_active:
            raise UsageError(f"Task {task.id} is {task.state}.", "There is nothing to resume.")
        if task.state is State.DONE:
            fix = f"Merge it, or ask for more: `atlas task steer {task.id} TEXT`."
            raise UsageError(f"Task {task.id} is done.", fix)
        if transcript_of(repo, stored.session) is None:
            fix = f"Say what is left to do: `atlas task steer {task.id} TEXT`."
            raise UsageError(f"The session of task {task.id} has been removed.", fix)
        stored = replace(stored, settings=(settings or Settings()).over(stored.settings))
        return _set_going(task.copy, stored, launch)


def steer_task(repo: Repo, name: str, text: str, launch: Launch) -> TaskInfo:
    """Tell the model something before its next step. A task that has ended begins again."""
    repo = users_worktree(repo)
    _check_request(repo, text, Settings())
    with controlling(repo):
        task, stored = _real_task(repo, name)
        if not task.state.is_active and transcript_of(repo, stored.session) is None:
            return _set_going(task.copy, replace(stored, session=_session(task.copy, text)), launch)
        Mailbox.of(repo, stored.session).steer(Secrecy(load_config(repo)).hidden(text.strip()))
        if task.state.is_active or task.state is State.PAUSED:
            return task
        return _set_going(task.copy, stored, launch)


def answer_task(repo: Repo, name: str, request: str, answer: Answer) -> None:
    """Answer the request with this id. For a question, the words are the answer's `reason`."""
    with controlling(repo := users_worktree(repo)):
        task, stored = _real_task(repo, name)
        if task.request is None or task.request.id != request:
            cause = f"Task {task.id} does not wait for request {request}."
            raise UsageError(cause, f"`atlas task show {task.id}` says where it stands.")
        if answer.decision is Decision.SESSION and task.request.scope is None:
            raise UsageError("This can only be approved once.", "Leave out --for-task.")
        words = Secrecy(load_config(repo)).hidden(answer.reason)
        Mailbox.of(repo, stored.session).answer(request, replace(answer, reason=words))


def pause_task(repo: Repo, name: str) -> TaskInfo:
    """End the task's worker, and wait until it is gone. Its files and its session stay."""
    with controlling(repo := users_worktree(repo)):
        task, _ = _real_task(repo, name)
        if not task.state.is_active:
            return task
        pause_flag(task.copy).touch()
    _wait(lambda: not state_of(task.copy)[0].is_active, f"Task {task.id} has not stopped yet.")
    return describe(task.copy)


def update_task(repo: Repo, name: str) -> list[str]:
    """Bring the user's worktree into the task's copy. Returns the paths that conflict."""
    check_at_rest(task := find_task(repo := users_worktree(repo), name))
    with holding_copy(task.copy):
        return update(task.copy, repo)


def discard_task(repo: Repo, name: str) -> None:
    """Stop a task and remove its copy, with whatever was done there. Its session stays.

    Work that went nowhere is disowned, or `atlas why` would credit it with another's equal lines.
    """
    task = find_task(repo := users_worktree(repo), name)
    if task.state.is_active:
        pause_task(repo, task.id)
    with holding_copy(task.copy):
        remove_copy(task.copy, disown=not task.copy.is_taken)


def users_worktree(repo: Repo) -> Repo:
    """The worktree on whose behalf a command acts, also when it is run in a copy."""
    # The sandbox hides all of Atlas's state. This is a guard for where there is none.
    if os.environ.get(AGENT_SHELL):
        raise RefusedError("An agent's shell may not act on tasks.", "Ask the user to do it.")
    return Repo.discover(repo.lender) if isinstance(repo, BorrowingRepo) else repo


@contextmanager
def controlling(repo: Repo) -> Iterator[None]:
    """Meanwhile no worker is launched by another, and none decides to end."""
    with holding(control_lock(repo), "the tasks", 2 * _WAIT_SECONDS):
        yield


def check_at_rest(task: TaskInfo) -> None:
    """Refuse to touch a copy in which a worker is at work."""
    if task.state.is_active:
        fix = f"Let it finish, or stop it: `atlas task pause {task.id}`."
        raise UsageError(f"Task {task.id} is {task.state}.", fix)


@contextmanager
def holding_copy(copy: Copy) -> Iterator[None]:
    """Keep workers and other commands out of a copy."""
    lock = Lock(copy.lock_path)
    # Not at once: a worker that has just ended holds it a moment longer.
    if not lock.acquire(_EXIT_SECONDS):
        raise UsageError(f"Another command is using {copy.id}.", "Let it finish, or end it.")
    try:
        yield
    finally:
        lock.release()


def _check_request(repo: Repo, prompt: str, settings: Settings) -> None:
    from atlasd.agent.run import check_task  # To list the tasks need not load the agent.

    if not prompt.strip():
        raise UsageError("The text is empty.", "Say what the task is to do.")
    check_task(Task(prompt), surroundings_for(repo, load_config(repo), mode=settings.mode))


def _session(copy: Copy, prompt: str) -> str:
    """The request waits in a new session, so that no other file or command line holds it."""
    session = new_session(copy.repo, label="task")
    return queue_request(copy.repo, load_config(copy.origin), session, prompt)


def _real_task(repo: Repo, name: str) -> tuple[TaskInfo, Stored]:
    task = find_task(repo, name)
    if (stored := Stored.of(task.copy)) is None:
        cause = f"{task.id} is no task, but a copy made for {task.title}."
        raise UsageError(cause, "It can be shown, merged or discarded.")
    # Under the control lock, no launch is under way.
    is_stale = stored.phase == STARTING and not task.copy.is_in_use
    return replace(task, state=State.INTERRUPTED) if is_stale else task, stored


def _set_going(copy: Copy, stored: Stored, launch: Launch) -> TaskInfo:
    log = Mailbox.of(copy.origin, stored.session).log
    with holding_copy(copy):
        pause_flag(copy).unlink(missing_ok=True)
        replace(stored, phase=STARTING, error="").save(copy)
    launch(copy.origin, copy.id, log)
    late = f"The worker of task {copy.id} has not started. `atlas jobs list` or {log} may say why."
    _wait(lambda: (Stored.of(copy) or stored).phase != STARTING, late)
    return describe(copy)


def _wait(condition: Callable[[], bool], cause: str) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AtlasError(cause, "`atlas task list` says where it stands.")
        time.sleep(_LOOK_AGAIN_SECONDS)
