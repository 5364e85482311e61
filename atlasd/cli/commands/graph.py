"""`atlas graph`."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import click

from atlas_miners import graph
from atlas_miners.index import Index, query
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import config_for, examples, json_option
from atlasd.cli.output import Styled, print_json, say, table, warn
from atlasd.cli.progress import showing_progress

T = TypeVar("T")

_MODULES_NAMED = 10
_LISTED = {None: "Private:", graph.Caveat.PUBLIC: "Public, so other projects may use them:"}
_COUNTED = {
    graph.Caveat.DECORATED: "decorated, so a framework may call them",
    graph.Caveat.CALLBACK: "methods that a base class, a trait or a library may call",
    graph.Caveat.UNIMPORTED: "in modules that nothing imports, which a tool may load",
}


@click.command(
    epilog=examples(
        "atlas graph --format dot src | dot -Tsvg > modules.svg",
        "atlas graph --format mermaid --depth 2 --no-tests",
        "atlas graph --cycles",
        "atlas graph --unreferenced src",
    )
)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "dot", "mermaid"], case_sensitive=False),
    help="Export the graph.",
)
@click.option(
    "--depth",
    type=click.IntRange(1),
    metavar="N",
    help="Make one module of each folder N levels below the root.",
)
@click.option("--no-tests", is_flag=True, help="Leave the tests out of the graph.")
@click.option("--cycles", is_flag=True, help="List the import cycles.")
@click.option("--unreferenced", is_flag=True, help="List the symbols that nothing references.")
@json_option
def command(
    paths: tuple[str, ...],
    form: str | None,
    depth: int | None,
    no_tests: bool,
    cycles: bool,
    unreferenced: bool,
    as_json: bool,
) -> None:
    """Export the module graph, or list its cycles or unreferenced symbols.

    With no option it prints a summary. PATH narrows it to some files and folders.
    """
    as_json = as_json or form == "json"
    drawn = form in ("dot", "mermaid")
    if (drawn and as_json) or drawn + cycles + unreferenced > 1 or (unreferenced and depth):
        raise UsageError(
            "These options ask for different things.",
            "Ask for one: a drawing with --format, --cycles, or --unreferenced (with no --depth).",
        )
    repo = Repo.discover()
    scope = graph.Scope(tuple(map(repo.relative, paths)), tests=not no_tests)
    if unreferenced:
        symbols = _ask(repo, lambda index: graph.find_unreferenced(index, scope))
        if as_json:
            print_json({"unreferenced": symbols})
        else:
            _show_unreferenced(symbols)
        return
    modules = _ask(repo, lambda index: graph.module_graph(index, scope))
    modules = graph.fold(modules, depth) if depth else modules
    if drawn:
        _draw(modules, as_dot=form == "dot")
    elif as_json:
        print_json({**({} if cycles else vars(modules)), "cycles": graph.find_cycles(modules)})
    elif cycles:
        _show_cycles(graph.find_cycles(modules))
    else:
        _summarize(modules)


def _ask(repo: Repo, ask: Callable[[Index], T]) -> T:
    config = config_for(repo, "index")
    with showing_progress() as progress:
        return query(repo, config, ask, progress)


def _draw(modules: graph.ModuleGraph, *, as_dot: bool) -> None:
    if not as_dot and len(modules.edges) > graph.MERMAID_MAX_EDGES:
        warn(
            f"Mermaid draws {graph.MERMAID_MAX_EDGES} edges unless told otherwise, and here are "
            f"{len(modules.edges):,}. Name a PATH, or pass --depth or --no-tests."
        )
    say("\n".join(graph.to_dot(modules) if as_dot else graph.to_mermaid(modules)))


def _summarize(modules: graph.ModuleGraph) -> None:
    figures = (
        counted(len(modules.modules), "module"),
        counted(len(modules.edges), "dependency", "dependencies"),
        counted(len(graph.find_cycles(modules)), "import cycle"),
    )
    say(Styled("GRAPH", "strong"), f"  {', '.join(figures)}")
    if needed := Counter(edge.target for edge in modules.edges).most_common(_MODULES_NAMED):
        say()
        say("Most depended on:")
        table([(module, f"by {counted(count, 'module')}") for module, count in needed])
    say()
    say("Export it with `--format json|dot|mermaid`, or list `--cycles` or `--unreferenced`.")


def _show_cycles(cycles: list[graph.Cycle]) -> None:
    if not cycles:
        say(Styled("NO CYCLES", "good"), "  among the imports that could be resolved")
        return
    say(
        Styled("CYCLES", "warn"),
        f"  {counted(len(cycles), 'group')} of modules that import each other",
    )
    for cycle in cycles:
        say()
        size = counted(len(cycle.modules), "module")
        others = sorted(set(cycle.modules) - {edge.source for edge in cycle.loop})
        say(Styled(size, "strong"), ", with this loop among them:" if others else ":")
        table([(_place(edge), f"imports {edge.target}") for edge in cycle.loop])
        if others:
            more = f" and {len(others) - _MODULES_NAMED:,} more" if others[_MODULES_NAMED:] else ""
            say(Styled(f"  also {', '.join(others[:_MODULES_NAMED])}{more}", "faint"))
    say()
    if any(cycle.modules[0].endswith((".java", ".rs")) for cycle in cycles):
        say("Java and Rust allow such loops, so there they are only a matter of design.")
    say("Imports inside functions or for types alone do not count. `--json` names every module.")


def _place(edge: graph.Edge) -> str:
    return f"{edge.source}:{edge.line}" if edge.line else edge.source


def _show_unreferenced(symbols: list[graph.Unreferenced]) -> None:
    if not symbols:
        say(Styled("NONE UNREFERENCED", "good"), "  among the names that can be judged")
        return
    found, sizes = counted(len(symbols), "name"), Counter(each.caveat for each in symbols)
    say(Styled("UNREFERENCED", "warn"), f"  {found} defined here and found nowhere else")
    for caveat in filter(sizes.__getitem__, _LISTED):
        say()
        say(Styled(_LISTED[caveat], "strong"))
        table([(f"{s.path}:{s.line}", s.kind, s.symbol) for s in symbols if s.caveat == caveat])
    if entries := [(f"{sizes[each]:,}", text) for each, text in _COUNTED.items() if sizes[each]]:
        say()
        say(Styled("Likely entry points, which `--json` lists:", "strong"))
        table(entries)
    say()
    say("This is no proof of dead code: a name can be built at run time. Check before deleting.")
