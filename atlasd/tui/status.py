"""What the status line and the banners say of the repository."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from rich.text import Text

from atlas_miners.index.freshness import last_synced
from atlas_store.config.layers import find_mistakes
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.agent.compaction import FULL
from atlasd.edits import Mode
from atlasd.health.canary import check_canary
from atlasd.health.finding import Finding, Status, attempt, once_each
from atlasd.health.recalls import check_recalls
from atlasd.logbook.index import read_index
from atlasd.logbook.keeping import waiting
from atlasd.logbook.settings import read_settings
from atlasd.orchestrate.tasks import list_tasks
from atlasd.text import age
from atlasd.tui import look
from atlasd.tui.conversation import Conversation
from atlasd.tui.work import as_message

_SHORTEST_NAME = 8
_BANNERS_SHOWN = 2
_ROOMY_ROWS = 32


@dataclass(frozen=True)
class Vitals:
    """They are read again now and then."""

    index: str = ""
    logbook: str = ""
    alerts: Sequence[Finding] = ()
    has_waiting_task: bool = False


def read_vitals(repo: Repo) -> Vitals:
    """It builds nothing, and calls no model."""
    # A fault of the config stops the other checks too, and is told by the first.
    checks = {"config": _config_faults, "canary": check_canary, "recall": check_recalls}
    found = (each for name, check in checks.items() for each in attempt(name, partial(check, repo)))
    alerts = [e for e in once_each(found) if e.status is not Status.OK or e.name == "recall"]
    try:
        is_asked = any(each.request for each in list_tasks(repo))
    except (AtlasError, OSError) as error:
        is_asked, alerts = False, [*alerts, failure("tasks", as_message(error))]
    return Vitals(_index_age(repo), _logbook(), alerts, is_asked)


def failure(name: str, error: AtlasError) -> Finding:
    """The banner for what could not be read. With none, all would seem well."""
    return Finding(name, Status.FAIL, error.cause, error.fix)


def _config_faults(repo: Repo) -> list[Finding]:
    return [failure("config", each) for each in find_mistakes(repo)]


def _index_age(repo: Repo) -> str:
    if (synced := last_synced(repo)) is None:
        return "no index"
    return f"index {age(time.time() - synced)}"


def _logbook() -> str:
    try:
        if (settings := read_settings()) is None:
            return "logbook off"
        index = read_index()
        if count := waiting(settings, index):
            return f"logbook {count} due"
    except (AtlasError, OSError):
        return "logbook broken"
    return f"logbook {index.ran_on[5:]}" if index.ran_on else "logbook not run"


def banners(alerts: Sequence[Finding], width: int, height: int) -> list[Text]:
    """What is amiss, and what to do. In a low window each has one line."""
    rows, pointer = [], look.line(("atlas status", look.FAINT))
    for alert in alerts[:_BANNERS_SHOWN]:
        name = "Drift" if "drifted" in alert.detail else alert.name.title()
        told = look.line((f"! {name:<8}", look.WARN), alert.detail)
        if height < _ROOMY_ROWS:
            rows.append(look.spread(told, pointer, width))
        else:
            rows += look.wrapped([look.line(told, ".", (f" {alert.fix}", look.FAINT))], width)
    if more := alerts[_BANNERS_SHOWN:]:
        rows.append(look.spread(look.line((f"  and {len(more)} more", look.FAINT)), pointer, width))
    return rows


def status_line(conversation: Conversation, vitals: Vitals, width: int) -> Text:
    """Where there is too little room, the model's name gives way."""
    mode, used, dot = conversation.permission.mode, conversation.context_used, Text(" · ", "dim")
    is_full = used is not None and used >= FULL
    facts = [
        (mode.value, look.BAD if mode is Mode.BYPASS else ""),
        ("ctx ?" if used is None else f"ctx {used:.0%}", look.WARN if is_full else look.FAINT),
        (
            conversation.spent.cost_text.replace("at least ", "≥").replace("unknown", "?"),
            look.FAINT,
        ),
    ]
    right = dot.join(Text(each, look.FAINT) for each in (vitals.index, vitals.logbook) if each)
    rest = dot.join([Text(), *map(look.line, facts)])
    model = look.line((conversation.model or "no model", look.ACCENT))
    room = max(width - right.cell_len - rest.cell_len - 2, _SHORTEST_NAME)
    return look.spread(look.fitted(model, min(model.cell_len, room)) + rest, right, width)
