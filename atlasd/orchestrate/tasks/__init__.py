"""Tasks: runs of the agent in the background, each in an isolated copy until it is merged."""

from atlasd.orchestrate.tasks.control import (
    Launch,
    answer_task,
    discard_task,
    pause_task,
    resume_task,
    start_task,
    steer_task,
    update_task,
)
from atlasd.orchestrate.tasks.mailbox import Pending
from atlasd.orchestrate.tasks.merging import Merge, loss_of, merge_task, plan_merge
from atlasd.orchestrate.tasks.records import Settings, State, TaskInfo, find_task, list_tasks

__all__ = [
    "Launch",
    "Merge",
    "Pending",
    "Settings",
    "State",
    "TaskInfo",
    "answer_task",
    "discard_task",
    "find_task",
    "list_tasks",
    "loss_of",
    "merge_task",
    "pause_task",
    "plan_merge",
    "resume_task",
    "start_task",
    "steer_task",
    "update_task",
]
