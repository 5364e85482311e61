"""The session behind the chat, and the work on it. Nothing here draws, and most of it is slow."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice

from atlas_store.config import Config, load_config
from atlas_store.config.keys import format_key
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few
from atlasd.agent.events import Sink
from atlasd.agent.loop import Loop
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.sessions.session import Session, held
from atlasd.agent.sessions.store import transcripts
from atlasd.agent.task import SECTIONS, Controls, Surroundings, Task, budget_for
from atlasd.edits import Mode, Permission
from atlasd.edits.permission import Approver
from atlasd.models.asking import Models
from atlasd.models.budget import Budget
from atlasd.models.client import open_models
from atlasd.models.providers import PROVIDERS
from atlasd.models.roles import EDITOR, Roles
from atlasd.models.usage import Usage
from atlasd.orchestrate.goals.goal import Terms, find_goal
from atlasd.orchestrate.goals.pursuit import pursue_goal, set_goal
from atlasd.orchestrate.team.turn import run_turn
from atlasd.tui.attachments import Attachments
from atlasd.tui.work import Job

_SESSIONS_RECALLED = 20


def earlier_requests(repo: Repo) -> list[str]:
    """The prompt's history, oldest first. It is read from the sessions, and forgotten with them."""
    own = islice((each for each in transcripts(repo) if not each.label), _SESSIONS_RECALLED)
    newest_first = dict.fromkeys(text for each in own for text in reversed(each.requests))
    return [*reversed(newest_first)]


@dataclass
class Conversation:
    """Config is read again for each turn, so an edit to it needs no restart."""

    repo: Repo
    approver: Approver
    permission: Permission = field(init=False)
    attachments: Attachments = field(init=False)
    session: str | None = None
    choice: str = EDITOR
    """A role, or `PROVIDER/MODEL` in place of the editor's model."""
    model: str = ""
    """Its name, or nothing if there is none."""
    roles: dict[str, str] = field(default_factory=dict)
    """The model of each role."""
    context_used: float | None = 0.0
    """None until the next reply, in a session that was opened again or compacted."""
    _spent: Usage = field(default_factory=Usage)
    _budget: Budget | None = None

    def __post_init__(self) -> None:
        self.permission = Permission(Mode.MANUAL, self.approver)
        self.attachments = Attachments(self.repo)

    @property
    def role(self) -> str:
        return EDITOR if "/" in self.choice else self.choice

    @property
    def spent(self) -> Usage:
        """By the session and its children, up to this moment."""
        return self._spent + self._budget.used if self._budget else self._spent

    def prepare(self) -> list[str]:
        """Take the configured mode, and return warnings about the config."""
        config = load_config(self.repo)
        self.permission.mode = Mode(config["agent"]["mode"])
        waiting = [format_key(each.key) for each in config.withheld if each.key[0] in SECTIONS]
        ignored = f"Ignoring {a_few(waiting)} from .atlas/. Review with `atlas approve`."
        return [ignored] if waiting else []

    def choose(self, choice: str) -> None:
        """Talk to another model from now on, if this machine can call it."""
        self._models(load_config(self.repo), choice)
        self.choice = choice

    def begin(self, session: str | None = None, spent: Usage | None = None) -> None:
        """Change to another session, or to none. What was approved does not go along."""
        self.session, self._spent, self._budget = session, spent or Usage(), None
        self.permission = Permission(self.permission.mode, self.approver)
        self.context_used = None if session else 0
        self.attachments.forget_sent()

    def surroundings(self, job: Job, sink: Sink, controls: Controls) -> Surroundings:
        """Those of the next turn, with fresh caps."""
        config = load_config(self.repo)
        models = self._models(config, self.choice)
        self._spent, self._budget = self.spent, (budget := budget_for(config))
        return Surroundings(config, models, self.permission, budget, sink, controls, job.note)

    def take_turn(self, text: str, given: Surroundings, warn: Callable[[str], None]) -> None:
        """Say something to the agent, with the files and output that go with it."""
        attached = self.attachments.take(text, given, self.role, warn)
        task = Task(text, role=self.role, session=self.session, commit=True, attached=attached)
        if not run_turn(self.repo, task, given).steps:
            self.attachments.forget_sent()

    def pursue(self, text: str, check: str | None, given: Surroundings) -> None:
        """Set a goal, which has a session of its own. With no text, take up the open one."""
        repo = self.repo
        goal = set_goal(repo, text, Terms(check), given) if text else find_goal(repo)
        self.attachments.forget_sent()
        pursue_goal(repo, goal, given)

    def compact(self, given: Surroundings) -> bool:
        """Put a summary in place of the earlier messages. Returns whether there were any."""
        with held(self.repo, self.current()) as transcript:
            secrecy = Secrecy(given.config)
            return Loop(Session(transcript, secrecy), given, secrecy, self.role).compact(must=True)

    def current(self) -> str:
        """The session's id."""
        if self.session is None:
            raise UsageError("This session has no turn yet.", "/sessions opens an earlier one.")
        return self.session

    def _models(self, config: Config, choice: str) -> Models:
        client, role = open_models(self.repo, config), choice
        provider, _, model = choice.partition("/")
        if provider in PROVIDERS and model:
            own, role = client.roles.settings.get(EDITOR, {}), EDITOR
            # The address and the key are the provider's. Its limits and its price are not.
            kept = ("base_url", "api_key_env", "api_version", "region")
            reach = {
                key: own[key] for key in kept if key in own and own.get("provider") == provider
            }
            editor = {**reach, "provider": provider, "model": model}
            client.roles = replace(client.roles, settings={**client.roles.settings, EDITOR: editor})
        elif provider in PROVIDERS and choice not in client.roles.names:
            raise UsageError(f"{choice} names no model.", f"Write {provider}/MODEL.")
        elif choice not in client.roles.names:
            roles = ", ".join(client.roles.names)
            fix = f"Name a role ({roles}), or PROVIDER/MODEL, such as ollama/qwen3-coder."
            raise UsageError(f"There is no role or provider {provider!r}.", fix)
        return self._checked(client, client.roles, role)

    def _checked(self, models: Models, roles: Roles, role: str) -> Models:
        if not models.has(role):
            roles.binding(role).check()
        self.model = roles.binding(role).model
        self.roles = {name: roles.binding(name).name for name in roles.names}
        return models
