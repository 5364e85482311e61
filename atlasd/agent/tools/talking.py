"""The task list, and a question to the user."""

from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.edits import Permission

_MARKS = {"todo": "[ ]", "doing": "[>]", "done": "[x]"}
_LINE = {"type": "string", "minLength": 1, "maxLength": 300}


def task_tool() -> Tool:
    """The model gives the whole list each time, so the conversation is all the state there is."""

    def run(call: Call) -> Outcome:
        tasks = call.arguments["tasks"]
        rows = [f"{_MARKS[task['status']]} {' '.join(task['text'].split())}" for task in tasks]
        done = sum(task["status"] == "done" for task in tasks)
        return Outcome("\n".join([f"{done} of {len(tasks)} done", *rows]))

    task = parameters("text", "status", text=_LINE, status={"type": "string", "enum": [*_MARKS]})
    return Tool(
        "tasks",
        "Set the whole task list, which the user sees. For work of three steps or more.",
        parameters("tasks", tasks={"type": "array", "items": task, "maxItems": 50}),
        run,
    )


def question_tool(permission: Permission) -> Tool:
    """It waits for the user's answer."""

    def run(call: Call) -> Outcome:
        options = tuple(call.arguments.get("options", ()))
        if answer := permission.ask(call.arguments["question"], options).strip():
            return Outcome(f"The user answered: {answer}")
        return Outcome("The user gave no answer. Choose the safest way, and say what you assumed.")

    return Tool(
        "ask_user",
        "Ask the user what the repository cannot tell you, and wait for the answer.",
        parameters(
            "question",
            question={"type": "string", "minLength": 1, "maxLength": 2000},
            options={"type": "array", "items": _LINE, "maxItems": 9},
        ),
        run,
    )
