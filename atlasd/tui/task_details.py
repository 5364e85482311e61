"""A task or a flow in full: where it stands, its receipt, its steps and its diff."""

from collections.abc import Iterator

from rich.text import Text

from atlas_receipts.records import Record
from atlas_store.change import store_working_tree
from atlas_store.words import counted
from atlasd.orchestrate import tasks
from atlasd.orchestrate.flows.change import diff_of, is_undone, receipt_of
from atlasd.orchestrate.flows.flow import Flow, Progress, Step
from atlasd.orchestrate.flows.texts import text_of
from atlasd.orchestrate.tasks import Merge, TaskInfo
from atlasd.orchestrate.tasks.records import transcript_of
from atlasd.tui import look
from atlasd.tui.blocks import Block, Fold
from atlasd.tui.story import retold
from atlasd.tui.work import Job

_LAST_CALLS_SHOWN = 3
_STATE_STYLES = {"done": look.GOOD, "failed": look.BAD, "running": look.ACCENT, "queued": ""}
_STEP_SIGNS = {
    Progress.PENDING: ("○", look.FAINT),
    Progress.STARTED: ("◐", look.ACCENT),
    Progress.DONE: ("✓", "green"),
    Progress.FAILED: ("✗", look.BAD),
    Progress.UNCHECKED: ("?", look.WARN),
}


def state_word(state: str) -> tuple[str, str]:
    """A state with its style. Most need the user."""
    return state, _STATE_STYLES.get(state, look.WARN)


def of_task(job: Job, task: TaskInfo) -> list[Block]:
    """A task as it now is."""
    if task.copy.is_whole:
        return of_merge(job, tasks.plan_merge(job.repo, task.id))
    return [Block([*_headline(task), *look.lines("Its copy is not there.", "yellow")])]


def of_merge(job: Job, merge: Merge) -> list[Block]:
    """A task with exactly the diff that this merge would bring in."""
    task = merge.task
    notes = () if task.state.is_active else merge.notes
    head = [*_headline(task), *(row for note in notes for row in look.lines(note, "yellow"))]
    return [
        Block(head),
        *_receipt(job, merge.record),
        *_steps(job, task),
        _diff(merge.landing.diff),
    ]


def of_flow(job: Job, flow: Flow) -> list[Block]:
    """Each step unfolds to what its agent wrote."""
    width = max(len(step.name) for step in flow.steps)
    steps = [_step(step, width) for step in flow.steps]
    if is_undone(job.repo, flow):
        way_back = "Its edits were taken back. After the last undo, /undo --redo restores them."
        return [Block([_title("undone", flow.request), *look.lines(way_back, "yellow")]), *steps]
    head = [_title(flow.state, flow.request), *look.lines(flow.reason, "yellow")]
    head += [look.line((f"Not in the plan: {each.text}", "yellow")) for each in flow.uncovered]
    diff, record = diff_of(job.repo, flow), receipt_of(job.repo, flow)
    if record and record.receipt.tree != store_working_tree(job.repo):
        record = None
    if diff and not record:
        head += look.lines("There is no receipt of the files as they now are.", "yellow")
    return [Block(head), *steps, *_receipt(job, record), _diff(diff)]


def _title(state: str, request: str) -> Text:
    return look.line((state.upper(), state_word(state)[1]), "  ", " ".join(request.split())[:300])


def _headline(task: TaskInfo) -> list[Text]:
    rows = [_title(task.state, task.title), *look.lines(task.reason, "yellow")]
    if request := task.request:
        rows.append(look.line((f"? {request.title}", look.WARN), ("  Enter answers", look.FAINT)))
    return rows


def _steps(job: Job, task: TaskInfo) -> Iterator[Fold]:
    if task.session and (transcript := transcript_of(job.repo, task.session)):
        told = retold(transcript, is_running=task.state.is_active)
        calls = (each for each in told if isinstance(each, Fold))
        rows = [look.line(each.title, "  ", each.note) for each in calls]
        note = look.line((counted(len(rows), "tool call"), look.FAINT))
        peek = -_LAST_CALLS_SHOWN if task.state.is_active else 0
        yield Fold(rows, title=look.line(("Steps", look.STRONG)), note=note, peek=peek)
    if answer := look.lines(task.answer):
        yield Fold(answer, title=look.line(("The model says", look.STRONG)), peek=2)


def _step(step: Step, width: int) -> Fold:
    said = step.summary or ("" if step.status is Progress.PENDING else step.status.value)
    title = look.line(_STEP_SIGNS[step.status], f" {step.name:<{width}}", (f"  {said}", look.FAINT))
    return Fold(look.lines(text_of(step)), title=title)


def _receipt(job: Job, record: Record | None) -> Iterator[Fold]:
    if record:
        verdict, *rest = job.atlas("receipts", "show", "--", record.id)
        yield Fold(rest, title=look.line(("Receipt  ", look.STRONG), verdict))


def _diff(patch: str) -> Fold:
    rows = look.diff_lines(patch)
    note = look.diff_size(rows) if rows else look.line(("no file changed", look.FAINT))
    return Fold(rows, title=look.line(("Diff", look.STRONG)), note=note, is_open=True)
