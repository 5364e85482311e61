"""How fast the terminal app answers in a long session. Usage: python -m evals.app_speed

A saved session of 50 and one of 5,000 messages are opened with `/sessions` in a headless app of
120x40. A third of the messages are requests, replies in Markdown with a listing, or tool results.
Each figure is the CPU time of the process from an input until the app is idle and every row of the
screen has been rendered. The terminal's own drawing is not in it.
"""

import asyncio
import json
import time
from collections.abc import Callable
from statistics import median

from textual import events
from textual.pilot import Pilot

from atlas_store.config import load_config
from atlas_store.repo import Repo
from atlasd.agent.events import Text
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import Session, held, new_session
from atlasd.models.messages import AssistantMessage, ToolCall, ToolResult
from atlasd.tui.app import AtlasApp
from evals.measure import scratch, timed

SIZES, ROUNDS = (50, 5000), 40
REPLY = "## Step {0}\n\nThe **cause** is in `f{0}`:\n\n- one\n- two\n\n```python\nx = f({0})\n```\n"


def saved_session(repo: Repo, messages: int) -> str:
    """The id of a new session that holds so many messages, or up to two more."""
    name = new_session(repo)
    with held(repo, name) as transcript:
        session = Session(transcript, Secrecy(load_config(repo)))
        for number in range(0, messages, 3):
            call = ToolCall(f"c{number}", "read", json.dumps({"path": f"f{number}.py"}))
            session.hear(f"Request {number}", by="user")
            session.add(AssistantMessage(REPLY.format(number), (call,)))
            session.add(ToolResult(call.id, "read", "a line of the file\n" * 40))
    return name


async def cost(pilot: Pilot[None], action: Callable[[], object]) -> float:
    """In milliseconds."""
    start = time.process_time()
    action()
    await pilot.pause()
    pilot.app.screen._compositor.render_strips()
    return 1000 * (time.process_time() - start)


async def measure(repo: Repo, messages: int) -> None:
    """Print the figures of one size."""
    session, app = saved_session(repo, messages), AtlasApp(repo)

    async def rest() -> None:
        while app.chat.job:
            await asyncio.sleep(0.02)

    def key(name: str) -> Callable[[], object]:
        return lambda: app.post_message(events.Key(name, name if len(name) == 1 else None))

    async with app.run_test(size=(120, 40)) as pilot:
        await rest()
        start = time.process_time()
        app.chat.send(f"/sessions {session}")
        await rest()
        await pilot.pause()
        assert len(app.chat.story.log.blocks) >= messages
        print(f"{messages:,} messages: opened in {time.process_time() - start:.2f} s")
        actions = {
            "a letter": key("a"),
            "a streamed piece": lambda: app.chat.story.tell(Text(session, "some more words ")),
            "a page up": key("pageup"),
            "unfolding all": key("ctrl+o"),
        }
        for name, action in actions.items():
            costs = [await cost(pilot, action) for _ in range(ROUNDS)]
            print(f"  {name:<18}median {median(costs):.0f} ms, worst {max(costs):.0f} ms")


if __name__ == "__main__":
    with scratch() as folder:
        timed("git", "init", "-q", "repo", cwd=folder)
        for size in SIZES:
            asyncio.run(measure(Repo.discover(folder / "repo"), size))
