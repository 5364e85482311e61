"""A user at the app: keys go in through Textual's pilot, and what is on the screen comes out."""

import asyncio
import time
from dataclasses import asdict

from textual import events

from atlasd.canary import records
from atlasd.canary.alerts import Evidence
from atlasd.canary.measures import Shift
from atlasd.canary.status import bound_models
from atlasd.tui.app import AtlasApp

PATIENCE_SECONDS = 45


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"it never happened:\n{self.screen}"
            assert "a bug of its own" not in self.screen, self.screen
            await asyncio.sleep(0.05)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def rests(self):
        """Wait until the chat has no work in hand."""
        await self.until(lambda: self.app.chat.job is None)

    async def presses(self, *keys):
        await self.pilot.press(*keys)

    async def pastes(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def sends(self, text):
        await self.pastes(text)
        await self.presses("enter")

    async def chooses(self, label):
        """Answer the open question of the tab in view."""
        asking = self.app.pages[self.app.chosen].asking
        await self.until(lambda: asking.is_listening)
        await self.sees(label)
        at = next(n for n, each in enumerate(asking.question.choices) if label in each.label)
        await self.presses(*["down"] * (at + 1), "enter")


def play(repository, scene, size=(80, 24)):
    """Open the app, and run `await scene(user)` in it."""
    app = AtlasApp(repository.repo)

    async def run():
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await user.rests()
            await scene(user)

    try:
        asyncio.run(run())
    finally:
        app.work.cancel()
        assert app.work.wait(PATIENCE_SECONDS)
    return app


def raise_drift(repository):
    """Record an alert about the editor's model, as the canary would."""
    [binding] = bound_models(repository.config)
    nights, fell = ("2026-03-09", "2026-03-07", "2026-03-06"), Shift("pass_rate", 0.8, 0.4, -4, 30)
    evidence = Evidence(binding.name, *nights, 3, 14, 40, (fell,), (), (None, None), False, False)
    alert = ("a1b2c3", records.Kind.ALERT, binding.identity)
    records.record_event(repository.repo, *alert, **asdict(evidence))


def told(model):
    """All that the model was sent for its last step."""
    return "\n".join(str(each.get("content")) for each in model.turns[-1].body["messages"])
