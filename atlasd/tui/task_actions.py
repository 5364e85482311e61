"""What the user can do about a task or a flow. Each action runs in a thread, and may ask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from atlas_store.errors import UsageError
from atlas_store.words import a_few, counted
from atlasd.daemon.task_workers import launch
from atlasd.edits import Action, Answer, Decision, Mode, Request
from atlasd.orchestrate import tasks
from atlasd.orchestrate.copies.landing import ConflictError, Obstacle
from atlasd.orchestrate.flows import store as flows
from atlasd.orchestrate.flows.flow import Flow
from atlasd.orchestrate.flows.flow import State as FlowState
from atlasd.orchestrate.tasks import State, TaskInfo
from atlasd.orchestrate.tasks.control import check_at_rest
from atlasd.orchestrate.tasks.mailbox import QUESTION
from atlasd.tui import task_details
from atlasd.tui.asking import Person
from atlasd.tui.blocks import Block
from atlasd.tui.work import Job

Item = TaskInfo | Flow


def can_resume(item: Item) -> bool:
    """Whether it has stopped before its end."""
    if isinstance(item, Flow):
        return item.state not in (FlowState.RUNNING, FlowState.DONE)
    return bool(item.session) and not item.state.is_active and item.state is not State.DONE


def keys_for(item: Item) -> list[tuple[str, str]]:
    """What can be done about it now."""
    keys = [("Enter", "resume")] if can_resume(item) else []
    if isinstance(item, Flow):
        keys = [("Enter", "approve and resume")] if item.state is FlowState.WAITING else keys
        keys += [] if item.state is FlowState.DONE else [("s", "steer")]
        return [*keys, ("p", "pause") if item.state is FlowState.RUNNING else ("d", "undo it")]
    keys += [("Enter", "answer")] if item.request else []
    keys += [("p", "pause") if item.state.is_active else ("m", "merge")]
    return [*keys, ("s", "steer"), ("d", "discard")]


@dataclass(frozen=True)
class Actions:
    """Each returns what came of it. A question that the user leaves raises `CancelledError`."""

    job: Job
    person: Person
    show: Callable[[Sequence[Block]], None]

    def start(self, mode: Mode) -> TaskInfo:
        """Ask for a prompt, and start a task with it."""
        prompt = self.person.words(f"A new task, in {mode} mode", "What is it to do?")
        return tasks.start_task(self.job.repo, prompt, tasks.Settings(mode=mode), launch)

    def go_on(self, task: TaskInfo) -> str:
        """Answer what a task asks, or resume one that has stopped."""
        if (asked := task.request) is None:
            if not can_resume(task):
                return ""
            return f"Resumed task {tasks.resume_task(self.job.repo, task.id, launch).id}."
        if asked.kind == QUESTION:
            answer = Answer(Decision.ONCE, self.person.ask(asked.title, asked.options))
        else:
            request = Request(
                Action(asked.kind), asked.title, asked.detail, asked.notes, asked.scope
            )
            answer = self.person.approve(request)
        tasks.answer_task(self.job.repo, task.id, asked.id, answer)
        return ""

    def merge(self, item: Item) -> str:
        """What is merged is the very diff that is shown with the question."""
        if isinstance(item, Flow):
            return "A flow works in your worktree, so there is nothing to merge."
        check_at_rest(item)
        plan = tasks.plan_merge(self.job.repo, item.id)
        self.show(task_details.of_merge(self.job, plan))
        if plan.landing.obstacle is Obstacle.BOTH_EDITED:
            return self._update(item)
        if plan.landing.conflicts:
            raise ConflictError(plan.landing)
        files = counted(len(plan.landing.swaps), "file")
        self.person.confirm(f"Merge {files} into your worktree, and remove the task?", "Merge")
        if paths := tasks.merge_task(self.job.repo, plan).paths:
            return f"Merged {a_few(paths)}, uncommitted. /undo takes it back."
        return f"Task {item.id} had nothing to merge, and has been removed."

    def steer(self, item: Item) -> str:
        """Ask for words, and pass them on."""
        if isinstance(item, Flow):
            flows.unfinished(item)
        text = self.person.words(f"Steer {item.id[:8]}", "What is it to hear?")
        if isinstance(item, Flow):
            flows.steer_flow(self.job.repo, item.id, text)
        else:
            tasks.steer_task(self.job.repo, item.id, text, launch)
        return "It will hear that before its next step."

    def pause(self, item: Item) -> str:
        """Its files and its session stay."""
        (flows.pause_flow if isinstance(item, Flow) else tasks.pause_task)(self.job.repo, item.id)
        return ""

    def discard(self, item: Item) -> str:
        """A task goes with its copy. Of a flow, the edits are taken back."""
        if isinstance(item, Flow):
            return self._undo(item)
        loss = tasks.loss_of(item) or "has changed nothing"
        self.person.confirm(f"Task {item.id} {loss}. Discard it for good?", "Discard")
        tasks.discard_task(self.job.repo, item.id)
        return f"Discarded task {item.id}."

    def _update(self, task: TaskInfo) -> str:
        question = "It conflicts with your work. Bring yours into its copy, to be resolved there?"
        self.person.confirm(question, "Update the copy")
        if conflicts := tasks.update_task(self.job.repo, task.id):
            steer = ", or press s and have the agent do it" if task.session else ""
            return (
                f"The copy has conflicts in {a_few(conflicts)}. Resolve them in {task.path}{steer}."
            )
        return "The copy is up to date. Press m to merge it."

    def _undo(self, flow: Flow) -> str:
        if flow.state is FlowState.RUNNING:
            raise UsageError("The flow is running.", "Pause it first, with p.")
        self.person.confirm("Take back all that this flow changed? Your own edits stay.", "Undo")
        return "\n".join(row.plain for row in self.job.atlas("undo", "--", flow.turn))
