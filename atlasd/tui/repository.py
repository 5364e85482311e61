"""The Repository tab: trust, landmines, codemods and `why`. None of it needs a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.message import Message
from textual.widgets import Static

from atlas_miners.codemods.states import State, Status, states
from atlas_miners.scars.landmine import ALARMING, Landmine
from atlas_miners.scars.survey import survey
from atlas_receipts.trust import heatmap
from atlas_receipts.trust.ladder import evaluate_trust
from atlas_receipts.trust.rules import Tier
from atlas_store.config import load_config
from atlas_store.errors import AtlasError
from atlas_store.words import counted
from atlasd.scars_text import signs, story, summary
from atlasd.tui import look
from atlasd.tui.blocks import Block
from atlasd.tui.browser import Browser
from atlasd.tui.page import Page, tab_row
from atlasd.tui.terminal import run_in_terminal
from atlasd.tui.why import Why
from atlasd.tui.work import Job, Work

_SCARS_SHOWN = 50
_TIER_STYLES = {Tier.T0: look.WARN, Tier.T1: ""}
_NAME_CELLS = 28


@dataclass(frozen=True)
class _Folder:
    path: str
    tier: Tier
    strip: str
    record: str


class Trust(Browser[_Folder]):
    """The scopes with a record, then the top folders that have none."""

    KEYS = (("", f"{heatmap.SHADES} clean  ░ earns nothing  e edited  R reverted"),)
    _verdict = ""

    def read(self, job: Job) -> Sequence[_Folder]:
        ladder = evaluate_trust(job.repo, load_config(job.repo), progress=job.progress)
        days, rows = heatmap.days_in_a_cell(ladder), []
        for scope in heatmap.ranked(ladder):
            strip = heatmap.strip(ladder.changes[scope.path], ladder.tiers.now, days)
            record = f"{counted(scope.changes, 'change')}, {scope.proven:,} proven"
            record += f", {scope.reverts:,} reverted" * bool(scope.reverts)
            rows.append(_Folder(scope.path, scope.tier, strip, record))
        tops = {path.partition("/")[0] + "/" for path in job.repo.files() if "/" in path} or {"./"}
        tops -= {path.partition("/")[0] + "/" for path in ladder.changes}
        for path in sorted(tops, key=lambda top: (top[0] == ".", top)):
            empty = heatmap.strip((), ladder.tiers.now, days)
            rows.append(_Folder(path, ladder.tiers.at(path).tier, empty, "no agent's change"))
        trusted = sum(scope.tier >= Tier.T2 for scope in ladder.scopes)
        weeks = heatmap.CELLS * days // 7
        self._verdict = f"{trusted} of {counted(len(rows), 'scope')} at T2 or above"
        self._basis = f"agents' changes on {ladder.branch or 'no branch'}, over {weeks} weeks"
        return rows

    def summary(self, items: Sequence[_Folder]) -> Text:
        return look.line((self._verdict, look.STRONG), (f"  {self._basis}", look.FAINT))

    def row(self, item: _Folder, width: int) -> Text:
        strip = look.line((item.strip, look.FAINT))
        for signs_, style in (("[▂▄▆█]", "green"), ("e", look.WARN), ("R", look.BAD)):
            strip.highlight_regex(signs_, f"not dim {style}")
        name = look.fitted(look.line(item.path), max(_NAME_CELLS, width // 3) - 4)
        tier = (item.tier.value, _TIER_STYLES.get(item.tier, look.GOOD))
        return look.line(name, "  ", tier, "  ", strip, (f"  {item.record}", look.FAINT))

    def describe(self, job: Job, item: _Folder) -> Sequence[Block]:
        return [Block(job.atlas("trust", "explain", "--", item.path))]

    def identity(self, item: _Folder) -> object:
        return item.path


@dataclass
class AskWhy(Message):
    """The user wants to see a line."""

    path: str
    line: int


class Landmines(Browser[Landmine]):
    """Riskiest first."""

    KEYS = (("Enter", "open its lines"), ("r", "reload"))
    _basis = ""

    def read(self, job: Job) -> Sequence[Landmine]:
        job.atlas("scars", "--limit=1")  # A first mining is long, and would slow the keys here.
        found = survey(job.repo, load_config(job.repo), None, job.progress)
        self._basis = "; ".join([f"from {counted(found.commits, 'commit')}", *found.caveats])
        return [each for each in found.landmines if each.level]

    def summary(self, items: Sequence[Landmine]) -> Text:
        count = counted(len(items), "landmine") if items else "No landmine known"
        return look.line((count, look.STRONG), (f"  {self._basis}", look.FAINT))

    def row(self, item: Landmine, width: int) -> Text:
        level = (f"{signs(item.level):<5}", look.WARN if item.level >= ALARMING else "")
        name = look.fitted(look.line(item.symbol), width // 2 - 6)
        return look.line(level, name, (f"  {item.path}:{item.start_line}", look.FAINT))

    def describe(self, job: Job, item: Landmine) -> Sequence[Block]:
        title = look.line((item.symbol, look.STRONG), f"  {summary(item)}")
        rows = [look.line(each[4:]) for each in story(item, _SCARS_SHOWN)]
        for row in rows:
            row.highlight_regex(r"^\d{4}-\S+  \w+|^ +http.*", look.FAINT)
        # Whom to ask is the last line of a story, and the first thing wanted here.
        return [Block([title, *(rows[-1:] + rows[:-1] if item.experts else rows)])]

    def if_empty(self) -> str:
        return "A landmine is a function where fixes and reverts gather. None proves nothing safe."

    def identity(self, item: Landmine) -> object:
        return item.path, item.symbol

    def on_picked(self) -> None:
        if item := self.picker.item:
            self.post_message(AskWhy(item.path, item.start_line))


class Codemods(Browser[State]):
    """Those that wait for review come first."""

    KEYS = (("Enter", "review, or run an active one"), ("r", "reload"))
    _ORDER = (Status.WAITING, Status.SUSPENDED, Status.ACTIVE)

    def read(self, job: Job) -> Sequence[State]:
        found = states(job.repo)
        return [each for status in self._ORDER for each in found if each.status is status]

    def summary(self, items: Sequence[State]) -> Text:
        waiting = sum(each.status is not Status.ACTIVE for each in items)
        count = counted(waiting, "codemod waits", "codemods wait") if waiting else "Nothing waits"
        words = f"{count} for review"
        return look.line((words, look.STRONG), (f"  {len(items) - waiting} active", look.FAINT))

    def row(self, item: State, width: int) -> Text:
        status = (f"{item.status:<11}", "green" if item.status is Status.ACTIVE else look.WARN)
        return look.line(status, item.name, (f"  {item.reason}", look.FAINT))

    def describe(self, job: Job, item: State) -> Sequence[Block]:
        return [Block(job.atlas("do", "--dry-run", "--", item.name))]

    def if_empty(self) -> str:
        return (
            "A codemod repeats an edit for you, with no model.\n"
            "Make one edit in three places, then run `atlas compile --from-worktree`."
        )

    def identity(self, item: State) -> object:
        return item.name

    def on_picked(self) -> None:
        if item := self.picker.item:
            verb = ("do",) if item.status is Status.ACTIVE else ("compile", "review")
            try:
                run_in_terminal(self.app, self.work.repo, *verb, item.name)
            except AtlasError as error:
                self.tell([Block(look.error_lines(error))])
            else:
                self.action_reload()


class Repository(Page):
    """Its views, one at a time."""

    BINDINGS: ClassVar = [
        *((str(number + 1), f"view({number})") for number in range(4)),
        ("left", "turn(-1)"),
        ("right", "turn(1)"),
    ]

    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.why = Why(work)
        self.views: list[Page] = [Trust(work), Landmines(work), Codemods(work), self.why]
        self._chosen, self._row = 0, Static(classes="tabs")

    def compose(self) -> ComposeResult:
        yield from (self._row, *self.views)

    def enter(self) -> None:
        self.action_view(self._chosen)

    def tick(self) -> Text:
        return self.views[self._chosen].tick()

    def action_view(self, chosen: int) -> None:
        self._chosen = chosen
        names = [(str(number), type(view).__name__) for number, view in enumerate(self.views, 1)]
        self._row.update(tab_row(names, chosen))
        for number, view in enumerate(self.views):
            view.display = number == chosen
        self.views[chosen].enter()

    def action_turn(self, by: int) -> None:
        self.action_view((self._chosen + by) % len(self.views))

    def on_ask_why(self, asked: AskWhy) -> None:
        self.why.open(asked.path, asked.line)
        self.action_view(self.views.index(self.why))
