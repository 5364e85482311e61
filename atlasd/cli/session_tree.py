"""A session with its children, as JSON and as text."""

from collections.abc import Iterator
from typing import Any

from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.agent.sessions import store
from atlasd.agent.sessions.export import summary
from atlasd.agent.sessions.transcript import Transcript
from atlasd.cli.output import Styled, Text, say, table
from atlasd.models.usage import dollars
from atlasd.text import shortened

_TITLE_CHARACTERS = 40
_STYLES = {"done": "good", "failed": "bad"}


def tree_of(repo: Repo, root: Transcript) -> dict[str, Any]:
    """`tokens` and `usd` are the spend ledger's, and include the children's."""
    from atlasd.orchestrate.trace.gathering import usages_under

    sessions = {each.id: each for each in (root, *store.family(repo, root.id))}
    spent = dict(zip(sessions, usages_under(repo, [*sessions]), strict=True))

    def node(session: Transcript) -> dict[str, Any]:
        results = session.of("result")
        return {
            **summary(session),
            "reason": results[-1]["reason"] if results else "",
            "changed": sorted({p for each in session.records for p in each.get("changed", ())}),
            "tokens": spent[session.id].tokens,
            "usd": spent[session.id].usd,
            "children": [node(each) for each in sessions.values() if each.parent == session.id],
        }

    return node(root)


def show_tree(tree: dict[str, Any]) -> None:
    """Print a line for each session, then why some did not finish."""
    nodes = list(_flattened(tree, 0))
    table([_row(node, depth) for node, depth in nodes], indent="")
    for node, depth in nodes:
        if depth and node["reason"]:
            say(Styled(f"{node['id']}: {shortened(node['reason'], 200)}", "faint"))
    if not tree["children"]:
        say("It has no children.")


def _flattened(node: dict[str, Any], depth: int) -> Iterator[tuple[dict[str, Any], int]]:
    yield node, depth
    for child in node["children"]:
        yield from _flattened(child, depth + 1)


def _row(node: dict[str, Any], depth: int) -> list[Text]:
    return [
        f"{'  ' * depth}{node['id']}",
        node["label"] or "",
        Styled(node["state"], _STYLES.get(node["state"], "warn")),
        counted(node["tokens"], "token"),
        "" if node["usd"] is None else dollars(node["usd"]),
        counted(len(node["changed"]), "file") if node["changed"] else "",
        shortened(node["title"], _TITLE_CHARACTERS),
    ]
