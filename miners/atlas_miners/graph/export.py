"""The module graph as DOT and as Mermaid.

Nodes are numbered, and a path appears only as a label, escaped as each language asks. So no name
can be taken for syntax.
"""

import re

from atlas_miners.escaping import on_one_line
from atlas_miners.graph.modules import EdgeKind, ModuleGraph

MERMAID_MAX_EDGES = 500
"""Mermaid's default `maxEdges`, past which it refuses to draw."""

_DOT_STYLES = {EdgeKind.IMPORT: "solid", EdgeKind.DEFERRED: "dashed", EdgeKind.REFERENCE: "dotted"}
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
# A label may be read as Markdown, in which `__init__` would be bold. `a_b` is left alone there.
_MERMAID_SPECIAL = re.compile(r"[^\w ./-]|(?<![^\W_])_|_(?![^\W_])")


def to_dot(graph: ModuleGraph) -> list[str]:
    """The lines of a Graphviz file."""
    nodes = _numbered(graph)
    lines = ["digraph modules {", "  rankdir=LR;", "  node [shape=box];"]
    for module, node in nodes.items():
        lines.append(f'  {node} [label="{on_one_line(module).translate(_DOT_ESCAPES)}"];')
    for edge in graph.edges:
        count = f', label="{edge.count}"' if edge.count > 1 else ""
        style = _DOT_STYLES[edge.kind]
        lines.append(f"  {nodes[edge.source]} -> {nodes[edge.target]} [style={style}{count}];")
    return [*lines, "}"]


def to_mermaid(graph: ModuleGraph) -> list[str]:
    """The lines of a Mermaid flowchart."""
    nodes = _numbered(graph)
    lines = ["flowchart LR"]
    for module, node in nodes.items():
        label = _MERMAID_SPECIAL.sub(lambda match: f"#{ord(match[0])};", on_one_line(module))
        lines.append(f'  {node}["{label}"]')
    for edge in graph.edges:
        arrow = "-->" if edge.kind == EdgeKind.IMPORT else "-.->"
        count = f"|{edge.count}|" if edge.count > 1 else ""
        lines.append(f"  {nodes[edge.source]} {arrow}{count} {nodes[edge.target]}")
    return lines


def _numbered(graph: ModuleGraph) -> dict[str, str]:
    return {module: f"m{number}" for number, module in enumerate(graph.modules, 1)}
