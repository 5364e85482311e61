"""Whether other coding agents reach Atlas."""

from collections.abc import Iterator

from atlas_store.repo import Repo
from atlasd.connect.agents import AGENTS
from atlasd.connect.connections import connections, describe
from atlasd.health.finding import Finding, Status


def check_agents(repo: Repo) -> Iterator[Finding]:
    """Each agent that is connected. One that is not may be so by choice."""
    found = connections(repo)
    for each in found:
        if each.problem:
            fix = f"Mend that, or run `atlas connect {each.agent}` to renew Atlas's entries."
            yield Finding(each.agent, Status.WARN, each.problem, fix)
        elif each.connected:
            advice = "" if each.heard_at else f". {AGENTS[each.agent].next_step}"
            yield Finding(each.agent, Status.OK, describe(each) + advice)
    if idle := [e.agent for e in found if e.in_use and not (e.connected or e.problem)]:
        detail = f"not connected: {', '.join(idle)}; `atlas connect {idle[0]}` records its edits"
        yield Finding("agents", Status.OK, detail)
