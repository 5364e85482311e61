"""A recall from its preview to its notice. Each step is on record before the next begins."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from atlas_receipts.signers import check_hidden_from_tests, take_signer
from atlas_store.config import Config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd.agent.sessions.session import new_session
from atlasd.agent.verification import permit_checks
from atlasd.edits import Mode, Permission, RefusedError
from atlasd.models.asking import Models, NoModelError
from atlasd.models.budget import Budget, Caps
from atlasd.models.roles import Roles
from atlasd.recall import records
from atlasd.recall.campaign import Campaign, Selection, Standing, State, recall_id
from atlasd.recall.commits import keep_snapshot, make_branch, take_snapshot
from atlasd.recall.examining import Examiner
from atlasd.recall.notice import write_notice
from atlasd.recall.preview import Preview
from atlasd.recall.proposals import dismiss
from atlasd.recall.repairing import Repairer
from atlasd.recall.trusted_models import TrustedModels


@dataclass(frozen=True)
class Means:
    """What one run of a recall may use. None is what the config says."""

    max_cost: float | None = None
    max_minutes: float | None = None
    role: str = "editor"
    repair: bool = True
    python: str | None = None
    models: Callable[[Repo, Config, Campaign, str], Models] = TrustedModels

    def cost(self, config: Config, campaign: Campaign) -> float:
        """A recall keeps the cap that it was last given."""
        caps = (self.max_cost, campaign.max_cost, config["recall"]["max_cost"])
        return float(next(cap for cap in caps if cap is not None))

    def minutes(self, config: Config) -> float:
        return float(self.max_minutes or config["recall"]["max_minutes"])

    def repairer(self, repo: Repo, config: Config, campaign: Campaign) -> tuple[str | None, str]:
        """The model that would repair, or why there is none."""
        if not self.repair:
            return None, "Repair was not asked for."
        if self.role not in Roles.of(config).names:
            raise UsageError(f"There is no role `{self.role}`.", "`atlas models list` shows them.")
        try:
            permit_checks(config, Permission(Mode.ACCEPT_EDITS))
            models = self.models(repo, config, campaign, self.role)
            return models.info(self.role).model, ""
        except RefusedError:
            return None, "There is no sandbox in which to run a model's code: see `atlas doctor`."
        except NoModelError as error:
            fix = "`atlas models list` says how to bind one." if "\n" in error.fix else error.fix
            return None, f"{error.cause} {fix}"


def drafted(
    repo: Repo, selection: Selection, found: Preview, proposal: Campaign | None
) -> Campaign:
    """The recall that a preview would begin. Asked for again on the same files, it is that one."""
    head = repo.head()
    name = proposal.id if proposal else recall_id(selection, head, found.tree)
    if (known := records.recalls(repo, name)) and known[0].snapshot:
        return known[0]
    draft = proposal or Campaign(name, time.time(), selection, State.PROPOSED)
    return replace(draft, head=head, hunks=found.hunks, boundary=found.boundary)


def begun(repo: Repo, draft: Campaign, tree: str) -> Campaign:
    """Fix the code that a confirmed recall is about. The user may go on working."""
    with records.held(repo, draft.id):
        if (known := records.recalls(repo, draft.id)) and known[0].snapshot:
            return known[0]
        snapshot = take_snapshot(repo, draft.id, draft.head or repo.commit("HEAD"), tree)
        campaign = records.save(repo, replace(draft, snapshot=snapshot, state=State.STOPPED))
    for other in records.recalls(repo):
        if other.state is State.PROPOSED and campaign.selection.includes(other.selection):
            dismiss(repo, other.id, f"{campaign.id} covers it.")
    return campaign


def run_recall(
    repo: Repo,
    config: Config,
    recall: str,
    means: Means,
    progress: Progress,
    *,
    retry: bool = False,
) -> Campaign:
    """Do what is left of a recall. `retry` adds what was unchecked, and repairs that failed."""
    with records.held(repo, recall):
        campaign = records.find(repo, recall)
        if not (campaign.snapshot and repo.find_commit(campaign.snapshot)):
            fix = "Begin another with `atlas recall --model`."
            raise AtlasError(f"This clone does not have the code that {recall} is about.", fix)
        keep_snapshot(repo, recall, campaign.snapshot)  # It may have been dismissed.
        campaign = replace(campaign, max_cost=means.cost(config, campaign))
        run = _Run(repo, config, _reopened(campaign) if retry else campaign, means, progress)
        try:
            run.perform()
        except KeyboardInterrupt:
            run.keep(state=State.STOPPED, note="It was interrupted.")
            raise
        except AtlasError as error:
            run.keep(state=State.STOPPED, note=f"{error.cause} {error.fix}".strip())
        finally:
            write_notice(repo, run.campaign)
    return run.campaign


def _reopened(campaign: Campaign) -> Campaign:
    unchecked = (h for h in campaign.hunks if h.status is Standing.UNCHECKED and not h.branch)
    campaign = campaign.with_hunks(replace(hunk, status=Standing.PENDING) for hunk in unchecked)
    staged = {hunk.module for hunk in campaign.hunks if hunk.branch}
    return replace(campaign, repairs=tuple(r for r in campaign.repairs if r.module in staged))


class _Run:
    def __init__(
        self, repo: Repo, config: Config, campaign: Campaign, means: Means, progress: Progress
    ) -> None:
        self.repo, self.config, self.campaign, self.means = repo, config, campaign, means
        self._progress, self._step = progress, ""
        self.examiner = Examiner(repo, config, campaign.id, take_signer(), means.python, self._tell)
        left = max(means.cost(config, campaign) - records.spent(repo, campaign).priced_usd, 0)
        unpriced = config["agent"]["max_unpriced_tokens"]
        self.budget = Budget(Caps(None, 60 * means.minutes(config), left, None, unpriced))

    def keep(self, *, state: State = State.RUNNING, note: str = "") -> None:
        self.campaign = records.save(self.repo, replace(self.campaign, state=state, note=note))

    def perform(self) -> None:
        """All is verified before anything is spent, so a cap on money costs no knowledge."""
        check_hidden_from_tests(self.examiner.signer, self.config)
        self._settle()
        for number, module in enumerate(modules := self.campaign.modules, 1):
            self._step = f"Verifying {module} ({number} of {len(modules)})"
            self._verify(module)
        note = ""
        if self.campaign.unrepaired:
            model, note = self.means.repairer(self.repo, self.config, self.campaign)
            for module in self.campaign.unrepaired if model else ():
                self._step = f"Repairing {module}"
                self._repair(module)
        self.keep(state=State.DONE, note=note and f"Repair was not tried. {note}")

    def _verify(self, module: str) -> None:
        assert self.campaign.snapshot
        while pending := self.campaign.next_batch(module):
            self._check_time()
            judged = self.examiner.examine(self.campaign.snapshot, pending, self.budget)
            self.campaign = self.campaign.with_hunks(judged)
            self.keep()
            if any(hunk.status is Standing.PENDING for hunk in judged):
                raise self._out_of_time()

    def _repair(self, module: str) -> None:
        self._check_time()
        models = self.means.models(self.repo, self.config, self.campaign, self.means.role)
        repairer = Repairer(self.examiner, models, self.means.role, self.budget)
        if not (mended := repairer.covered(self.campaign, module)):
            # On record first, so that what a killed run has spent counts against the cap.
            session = new_session(self.repo)
            self.campaign = replace(self.campaign, sessions=(*self.campaign.sessions, session))
            self.keep()
            self._tell("", 0, 0)
            mended = repairer.repair(self.campaign, module, session)
        repair, hunks = mended
        repairs = (*self.campaign.repairs, repair)
        self.campaign = replace(self.campaign.with_hunks(hunks), repairs=repairs)
        self.keep()
        self._settle()

    def _settle(self) -> None:
        """Give each recorded commit its branch, once: a person may have deleted an old one."""
        for repair in self.campaign.repairs:
            if not repair.is_settled and repair.branch and repair.commit:
                make_branch(self.repo, repair.branch, repair.commit)
        settled = tuple(replace(each, is_settled=True) for each in self.campaign.repairs)
        self.campaign = replace(self.campaign, repairs=settled)
        self.keep()

    def _check_time(self) -> None:
        if self.budget.seconds_left <= 0:
            raise self._out_of_time()

    def _out_of_time(self) -> AtlasError:
        minutes = self.means.minutes(self.config)
        return AtlasError(f"Its {minutes:g} minutes were up.", "--max-minutes gives a run more.")

    def _tell(self, label: str, done: int, total: int) -> None:
        self._progress(": ".join(filter(None, (self._step, label))), done, total)
