"""The module graph of a worktree, its import cycles, and the symbols that nothing references."""

from atlas_miners.graph.cycles import Cycle, find_cycles
from atlas_miners.graph.export import MERMAID_MAX_EDGES, to_dot, to_mermaid
from atlas_miners.graph.modules import Edge, EdgeKind, ModuleGraph, fold, module_graph
from atlas_miners.graph.scope import Scope
from atlas_miners.graph.unreferenced import Caveat, Unreferenced, find_unreferenced

__all__ = [
    "MERMAID_MAX_EDGES",
    "Caveat",
    "Cycle",
    "Edge",
    "EdgeKind",
    "ModuleGraph",
    "Scope",
    "Unreferenced",
    "find_cycles",
    "find_unreferenced",
    "fold",
    "module_graph",
    "to_dot",
    "to_mermaid",
]
