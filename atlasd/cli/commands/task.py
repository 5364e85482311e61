"""`atlas task`."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

import click

from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.agent.task import SECTIONS, budget_for
from atlasd.cli import task_text
from atlasd.cli.agent_options import prompt_of, run_options
from atlasd.cli.options import config_for, confirm, examples, json_option, yes_option
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.cli.task_answers import ANSWERING, id_argument, report
from atlasd.daemon.task_workers import launch
from atlasd.models.usage import Usage
from atlasd.orchestrate import tasks
from atlasd.orchestrate.copies import ConflictError
from atlasd.orchestrate.tasks import State
from atlasd.orchestrate.tasks.control import check_at_rest
from atlasd.orchestrate.trace.gathering import usages_under

_LOOK_AGAIN_SECONDS = 0.3


@click.group(
    commands=ANSWERING,
    epilog=examples(
        'atlas task start "add a --quiet flag" --permission-mode accept-edits',
        "atlas task list",
        "atlas task merge 3fa9",
    ),
)
def command() -> None:
    """Run tasks in the background, each in an isolated copy, and merge what you like.

    An ID may be cut to its first characters.
    """


@command.command(epilog=examples('atlas task start "fix the test" --permission-mode accept-edits'))
@click.argument("words", metavar="PROMPT", nargs=-1)
@run_options
@json_option
def start(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Start a task in a copy of the worktree as it is now, uncommitted work included.

    A PROMPT of `-` is read from stdin. What needs approval waits for it, and the time cap with it.
    """
    repo = Repo.discover()
    config = config_for(repo, *SECTIONS, "tasks")
    mode = options["permission_mode"] or config["agent"]["mode"]
    task = tasks.start_task(repo, prompt_of(words), given := _settings(options), launch)
    caps = budget_for(config, **given.caps).caps
    said = f"Started task {task.id} in {task.path}.\n{task_text.caps_text(caps)}"
    if mode == "manual" and not options["yes"]:
        said += "\nIn manual mode it waits for you to approve its edits and commands."
    report(task, said, as_json)


@command.command("list", epilog=examples("atlas task list"))
@json_option
def list_(as_json: bool) -> None:
    """List the open tasks, and any copy that another command has made or left."""
    found = tasks.list_tasks(repo := Repo.discover())
    spent = _spent(repo, found)
    if as_json:
        print_json({"tasks": [task.to_json() | _figures(spent[task.id]) for task in found]})
    else:
        task_text.show_tasks(found, spent)


@command.command(epilog=examples("atlas task show 3fa9"))
@id_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a task: its state, its diff, its receipt, and what it is asking."""
    task = tasks.find_task(repo := Repo.discover(), name)
    merge = tasks.plan_merge(repo, task.id) if task.copy.is_whole else None
    task = merge.task if merge else task
    used = _spent(repo, [task])[task.id]
    if as_json:
        print_json(task.to_json() | _figures(used) | task_text.merge_json(merge))
        return
    task_text.show_headline(task, used)
    say()
    if merge is None:
        say(f"Its copy is not there. `atlas task discard {task.id}` removes what is left.")
        return
    task_text.show_merge(merge)
    if task.request:
        say()
        task_text.show_request(task.request)
    say(task_text.next_step(task, merge))


@command.command(epilog=examples("atlas task wait 3fa9 && atlas task merge 3fa9 --yes"))
@id_argument
@json_option
@click.pass_context
def wait(ctx: click.Context, name: str, as_json: bool) -> None:
    """Wait until a task ends or needs you. Ctrl-C ends only the waiting.

    Exits 0 when it is done, 1 when it failed, and otherwise 3.
    """
    repo = Repo.discover()
    with showing_progress() as progress:
        while (task := tasks.find_task(repo, name)).state in (State.QUEUED, State.RUNNING):
            progress(f"Task {task.id} is {task.state}, after {counted(task.steps, 'step')}", 0, 0)
            time.sleep(_LOOK_AGAIN_SECONDS)
    if task.request and not as_json:
        task_text.show_request(task.request)
    report(task, f"Task {task.id} is {task.state}. {task.reason}".strip(), as_json)
    ctx.exit({State.DONE: Exit.OK, State.FAILED: Exit.FAILED}.get(task.state, Exit.UNCHECKED))


@command.command(epilog=examples('atlas task steer 3fa9 "leave the public API as it is"'))
@id_argument
@click.argument("words", metavar="TEXT", nargs=-1)
@json_option
def steer(name: str, words: tuple[str, ...], as_json: bool) -> None:
    """Tell a task something before its next step. One that has ended begins again."""
    task = tasks.steer_task(Repo.discover(), name, prompt_of(words), launch)
    when = {State.PAUSED: "when it is resumed", State.WAITING: "once you have answered it"}
    report(task, f"Task {task.id} will hear it {when.get(task.state, 'next')}.", as_json)


@command.command(epilog=examples("atlas task pause 3fa9"))
@id_argument
@json_option
def pause(name: str, as_json: bool) -> None:
    """Stop a task's worker. Its files and its session stay."""
    task = tasks.pause_task(Repo.discover(), name)
    report(task, f"Task {task.id} is {task.state}.", as_json)


@command.command(epilog=examples("atlas task resume 3fa9 --max-steps 200"))
@id_argument
@run_options
@json_option
def resume(name: str, as_json: bool, **options: Any) -> None:
    """Go on with a task that was paused, interrupted or blocked, or that failed.

    It keeps its options, but for those given here. Its caps are counted anew.
    """
    task = tasks.resume_task(Repo.discover(), name, launch, _settings(options))
    report(task, f"Resumed task {task.id}.", as_json)


@command.command(epilog=examples("atlas task merge 3fa9"))
@id_argument
@yes_option
@json_option
@click.pass_context
def merge(ctx: click.Context, name: str, yes: bool, as_json: bool) -> None:
    """Show a task's diff and receipt, bring it into your worktree, and remove the task.

    Nothing is committed, and `atlas undo` takes it back. It asks first, unless the change is proved
    and its paths have earned T2. On a conflict it changes nothing, and exits 1.
    """
    plan = tasks.plan_merge(repo := Repo.discover(), name)
    task, is_merged = plan.task, False
    check_at_rest(task)
    if not as_json:
        task_text.show_merge(plan)
    try:
        if plan.landing.conflicts:
            raise ConflictError(plan.landing)
        question = f"Merge {counted(len(plan.landing.swaps), 'file')}, and remove the task?"
        if plan.must_confirm and not confirm(question, yes=yes):
            say("Nothing was merged.", err=True)
            ctx.exit(Exit.FAILED)
        paths, is_merged = tasks.merge_task(repo, plan).paths, True
    finally:
        if as_json:
            print_json({**task.to_json(), **task_text.merge_json(plan), "merged": is_merged})
    if not as_json and not paths:
        say(f"Task {task.id} had nothing to merge, and has been removed.")
    elif not as_json:
        say(Styled("MERGED", "good"), f"  {a_few(paths)}, not committed")
        step = "Commit it" if plan.is_covered else "Check it with `atlas receipts`"
        say(f"{step}, or take it back with `atlas undo`.")


@command.command(epilog=examples("atlas task update 3fa9"))
@id_argument
@json_option
@click.pass_context
def update(ctx: click.Context, name: str, as_json: bool) -> None:
    """Bring what you have done since a task began into its copy. Your files stay as they are.

    Exits 1 if that leaves conflicts in the copy.
    """
    task = tasks.find_task(repo := Repo.discover(), name)
    conflicts = tasks.update_task(repo, task.id)
    if as_json:
        print_json({**task.to_json(), "conflicts": conflicts})
    elif conflicts:
        say(Styled("CONFLICTS", "warn"), f"  in {task.path}")
        say(*(f"  {path}\n" for path in conflicts))
        say("Text has conflict markers. Of a binary file, the copy has kept its own version.")
        ask = f', or run `atlas task steer {task.id} "resolve the conflicts"`'
        say(f"Edit the files there{ask if task.session else ''}. Then merge.")
    else:
        say(f"The copy is up to date. Run `atlas receipts` in {task.path} to check it again.")
    ctx.exit(Exit.FAILED if conflicts else Exit.OK)


@command.command(epilog=examples("atlas task discard 3fa9 71c0"))
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@yes_option
@json_option
def discard(names: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Stop tasks and remove their copies. It asks first where work would be lost."""
    repo, gone = Repo.discover(), []
    for task in {t.id: t for t in (tasks.find_task(repo, name) for name in names)}.values():
        loss = tasks.loss_of(task)
        if not loss or confirm(f"Task {task.id} {loss}. Discard it for good?", yes=yes):
            tasks.discard_task(repo, task.id)
            gone.append(task.id)
    if as_json:
        print_json({"discarded": gone})
    else:
        say(f"Discarded {a_few(gone)}." if gone else "Nothing was discarded.")


@command.command(hidden=True, epilog=examples("atlas task perform 3fa9c2d1"))
@id_argument
def perform(name: str) -> None:
    """Be the worker of a task that has been set going."""
    from atlasd.orchestrate.tasks.worker import perform_task

    say(f"Task {name} is {perform_task(Repo.discover(), name)}.")


def _spent(repo: Repo, found: Sequence[tasks.TaskInfo]) -> dict[str, Usage | None]:
    """What each task has used, with its children. None for a copy that is no task's."""
    sessions = [task.session for task in found if task.session]
    usages = dict(zip(sessions, usages_under(repo, sessions), strict=True)) if sessions else {}
    return {task.id: usages.get(task.session or "") for task in found}


def _figures(used: Usage | None) -> dict[str, Any]:
    return {"tokens": used and used.tokens, "usd": used and used.usd}


def _settings(options: Mapping[str, Any]) -> tasks.Settings:
    caps = {name: options[f"max_{name}"] for name in ("steps", "minutes", "cost", "tokens")}
    # The worker has another folder, and the path is kept for later runs.
    python = options["python"]
    python = os.path.abspath(os.path.expanduser(python)) if "/" in (python or "") else python
    mode, yes = options["permission_mode"], options["yes"] or None
    return tasks.Settings(mode=mode, python=python, yes=yes, **caps)
