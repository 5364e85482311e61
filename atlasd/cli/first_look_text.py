"""How `atlas init` ends: what stands out in the repository, and what to run next."""

import os
import shlex
from collections.abc import Iterator, Sequence

from atlas_miners.syntax.languages import LANGUAGES
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.output import Styled, say, table
from atlasd.connect.connections import Connection
from atlasd.scars_text import summary
from atlasd.setup.first_look import FirstLook

_LANDMINES_SHOWN = 3


def show_first_look(look: FirstLook | None) -> None:
    """Print what was found. There is no look where there is no code."""
    if look is None:
        names = ", ".join(each.name for each in LANGUAGES)
        say(f"There is no code to look at yet. Atlas parses {names}.")
        return
    say(Styled("A first look", "strong"))
    if look.hub:
        path, users = look.hub
        say(f"  Most depended on: {path}, by {counted(users, 'file')} outside tests and examples.")
    commits = counted(look.commits, "commit")
    if look.landmines is None:
        say(f"  The history is long, so its latest {commits} are left for `atlas scars` to read.")
    elif look.landmines:
        functions = counted(len(look.landmines), "function")
        say(f"  Fixes and reverts gather in {functions}, going by the latest {commits}:")
        riskiest = look.landmines[:_LANDMINES_SHOWN]
        table([(f"{e.path}:{e.start_line}", e.symbol, summary(e)) for e in riskiest], indent="    ")
    elif look.commits:
        say(f"  No landmine is known from {commits}.")
    elif not look.caveats:
        say("  There is no commit yet, and so no history to learn from.")
    for caveat in look.caveats:
        say(f"  {caveat}")


def show_next_steps(
    repo: Repo, look: FirstLook | None, agents: Sequence[Connection], *, can_test: bool
) -> None:
    """Print the commands that have something to say here."""
    steps = [*_queries(repo, look)] if look else [("status", "what needs attention")]
    if look and can_test:
        steps.append(("polygraph", "would the tests notice a bug in your latest change?"))
    if look:
        steps.append(("report", "a map of the repository, as one HTML page"))
    idle = [f"connect {each.agent}" for each in agents if each.in_use and not each.connected]
    if idle or not any(each.connected for each in agents):
        connect = idle[0] if len(idle) == 1 else "connect"
        steps.append((connect, "warn your coding agent, and record its edits"))
    say(Styled("Next", "strong"))
    table([(f"atlas {words}", Styled(purpose, "faint")) for words, purpose in steps])


def _queries(repo: Repo, look: FirstLook) -> Iterator[tuple[str, str]]:
    if look.landmines:
        path = _typed(repo, look.landmines[0].path)
        yield f"scars {path}", "what went wrong there, and who knows it"
    elif look.landmines is None:
        yield "scars", "where fixes and reverts gather"
    if look.hub:
        yield f"impact {_typed(repo, look.hub[0])}", "what calls it, and which tests reach it"
    yield "search WORDS", "find code by name or by what it does"


def _typed(repo: Repo, path: str) -> str:
    """A path of the repository as it is typed in the present folder."""
    relative = os.path.relpath(repo.root / path)
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)
