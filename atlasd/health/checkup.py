"""Every check that `atlas doctor` makes, in order."""

from functools import partial

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.health import agents, canary, machine, models, repository, state
from atlasd.health.finding import Finding, Status, attempt, once_each

_OF_THE_MACHINE = {
    "git": machine.check_tools,
    "home": machine.check_home,
}
_OF_A_REPOSITORY = {
    "repository": repository.check_history,
    "config": repository.check_config,
    "projects": repository.check_projects,
    "models": models.check_models,
    "canary": canary.check_canary,
    "disk": state.check_disk,
    "ledger": state.check_ledger,
    "index": state.check_index,
    "hooks": state.check_hooks,
    "agents": agents.check_agents,
    "hook log": state.check_hook_failures,
    "daemon": state.check_daemon,
    "jobs": state.check_jobs,
}


def run_checks() -> list[Finding]:
    """Check the machine, and the repository that holds the current folder."""
    findings = [each for name, check in _OF_THE_MACHINE.items() for each in attempt(name, check)]
    try:
        repo = Repo.discover()
    except AtlasError as error:
        return [*findings, Finding("repository", Status.FAIL, error.cause, error.fix)]
    for name, check in _OF_A_REPOSITORY.items():
        findings += attempt(name, partial(check, repo))
    return once_each(findings)
