"""The report as one HTML page. Its tables are filled in here, and its pictures by its scripts."""

import json
from typing import Any

from atlas_miners.graph import EdgeKind
from atlas_receipts.trust.rules import Tier
from atlas_store.words import a_few, counted
from atlasd.models.usage import dollars
from atlasd.page import render_page
from atlasd.report.gathering import Report
from atlasd.report.territory import File, Function

_STYLES = ("layout", "tones", "map", "graph", "charts")
_SCRIPTS = (
    *("elements", "tree", "lenses", "squarify", "map_panel", "map"),
    *("graph_layout", "graph_overview", "graph_focus", "graph", "chart", "curves", "summary"),
)
_DRAWN = ("name", "enough_history", "files", "scopes", "weeks", "canaries")


def render_report(report: Report) -> str:
    """The whole file."""
    return render_page(
        "report/web/report.html",
        title=f"{report.name}: Atlas report",
        styles=[f"report/web/{name}.css" for name in _STYLES],
        scripts=[f"report/web/{name}.js" for name in _SCRIPTS],
        data=_data(report),
        report=report,
        a_few=a_few,
        counted=counted,
        dollars=dollars,
    )


def _data(report: Report) -> Any:
    """A large repository has tens of thousands of edges, so the graph names a file by its place."""
    places = {file.path: place for place, file in enumerate(report.files)}
    uses = {
        places[path]: [
            [places[each], int(kind is EdgeKind.DEFERRED)]
            for each, kind in used.items()
            if each in places
        ]
        for path, used in report.graph.uses.items()
        if path in places
    }
    data = {
        **{name: getattr(report, name) for name in _DRAWN},
        "uses": uses,
        "coupling": report.graph.coupling,
        "allows": {tier: tier.allows for tier in Tier},
    }
    return json.loads(json.dumps(data, default=_fields))


def _fields(record: object) -> dict[str, Any]:
    """Most fields of most functions are empty, and would double the size of the page."""
    is_sparse = isinstance(record, File | Function)
    return {name: value for name, value in vars(record).items() if value or not is_sparse}
