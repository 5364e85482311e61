"""`atlas task approve`, `deny` and `answer`."""

import click

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.cli.agent_options import prompt_of
from atlasd.cli.options import confirm, examples, json_option, yes_option
from atlasd.cli.output import print_json, say
from atlasd.cli.task_text import next_step, show_request
from atlasd.edits import Answer, Decision
from atlasd.orchestrate.tasks import Pending, TaskInfo, answer_task, find_task
from atlasd.orchestrate.tasks.mailbox import QUESTION

id_argument = click.argument("name", metavar="ID")


def report(task: TaskInfo, said: str, as_json: bool) -> None:
    """Print what became of a task, and the next step."""
    if as_json:
        print_json(task.to_json())
    else:
        say(f"{said}\n{next_step(task)}")


@click.command(epilog=examples("atlas task approve 3fa9", "atlas task approve 3fa9 --for-task"))
@id_argument
@click.option("--for-task", is_flag=True, help="Also approve the like of it for the whole task.")
@click.option("--request", "seen", metavar="ID", help="Approve only this request, unasked.")
@yes_option
@json_option
def approve(name: str, for_task: bool, seen: str | None, yes: bool, as_json: bool) -> None:
    """Show what a task is waiting to do, and let it."""
    task, request = _waiting(name, is_question=False)
    if not as_json and not seen:
        show_request(request)
    question = (
        f"Approve {request.scope} for the task?" if for_task and request.scope else "Approve?"
    )
    if seen or confirm(question, yes=yes):
        answer = Answer(Decision.SESSION if for_task else Decision.ONCE)
        _send(task, seen or request.id, answer, "Approved.", as_json)
    else:
        report(task, "It is still waiting.", as_json)


@click.command(epilog=examples('atlas task deny 3fa9 "use the Makefile instead"'))
@id_argument
@click.argument("words", metavar="[REASON]", nargs=-1)
@json_option
def deny(name: str, words: tuple[str, ...], as_json: bool) -> None:
    """Refuse what a task is waiting to do. The model is told your reason, and goes on."""
    task, request = _waiting(name, is_question=False)
    _send(task, request.id, Answer(Decision.DENY, prompt_of(words)), "Denied.", as_json)


@click.command(epilog=examples('atlas task answer 3fa9 "keep the old name too"'))
@id_argument
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@json_option
def answer(name: str, words: tuple[str, ...], as_json: bool) -> None:
    """Answer a task's question, in your own words or with the number of an option."""
    task, request = _waiting(name, is_question=True)
    numbered = {str(number): option for number, option in enumerate(request.options, 1)}
    text = prompt_of(words).strip()
    _send(task, request.id, Answer(Decision.ONCE, numbered.get(text, text)), "Answered.", as_json)


ANSWERING = (approve, deny, answer)


def _waiting(name: str, *, is_question: bool) -> tuple[TaskInfo, Pending]:
    task = find_task(Repo.discover(), name)
    if task.request is None:
        raise UsageError(f"Task {task.id} is {task.state}, and asks nothing.", next_step(task))
    if (task.request.kind == QUESTION) != is_question:
        asks = "for approval" if is_question else "a question"
        raise UsageError(f"Task {task.id} asks {asks}: {task.request.title}", next_step(task))
    return task, task.request


def _send(task: TaskInfo, request: str, answer: Answer, said: str, as_json: bool) -> None:
    answer_task(repo := task.copy.origin, task.id, request, answer)
    report(find_task(repo, task.id), said, as_json)
