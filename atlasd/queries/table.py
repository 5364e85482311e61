"""The queries. A row passes on only the arguments that it names, and none of them loosens a check.

Every description is sent with every request to a model, so each is short.
"""

from atlasd.queries.codemods import run_codemod
from atlasd.queries.command import command
from atlasd.queries.query import Query, Schema

_MAX_TEXT = 1000
_MAX_ITEMS = 50


def _text(description: str) -> Schema:
    return {"type": "string", "maxLength": _MAX_TEXT, "description": description}


def _texts(description: str) -> Schema:
    each = {"type": "string", "minLength": 1, "maxLength": _MAX_TEXT}
    return {"type": "array", "items": each, "maxItems": _MAX_ITEMS, "description": description}


def _number(default: int, least: int, most: int) -> Schema:
    return {"type": "integer", "minimum": least, "maximum": most, "default": default}


def _switch(description: str) -> Schema:
    return {"type": "boolean", "description": description}


_BASE = _text("Revision where the change starts. Default: HEAD")
_LADDER = command("trust")
_EXPLAIN = command("trust explain", words="path")

QUERIES = (
    Query(
        "search",
        "Find code by name or by what it does. Ranked definitions with snippets.",
        {
            "query": _text("A name or a few words"),
            "limit": _number(8, 1, 30),
            "history": _switch("Search commit messages instead"),
        },
        command("search", options=("limit", "history"), words="query"),
        required=("query",),
    ),
    Query(
        "map",
        "Outline of the repository's most used definitions. Start here in unfamiliar code.",
        {"query": _text("Words to centre it on"), "tokens": _number(1500, 200, 2000)},
        command("map", options=("tokens",), words="query"),
    ),
    Query(
        "impact",
        "What calls a symbol, and which tests reach it. Ask before changing its behaviour.",
        {"target": _text("PATH:LINE, PATH or a symbol. Default: the present change")},
        command("impact", words="target"),
    ),
    Query(
        "related",
        "Files that tend to change together with a file.",
        {"path": _text("From the repository's root"), "limit": _number(8, 1, 30)},
        command("related", options=("limit",), words="path"),
        required=("path",),
    ),
    Query(
        "scars",
        "Landmines: functions where fixes and reverts gather, with those commits.",
        {
            "path": _text("A file or folder"),
            "diff": _switch("Only those that the present change touches"),
            "limit": _number(5, 1, 20),
        },
        command("scars", options=("diff", "limit"), words="path"),
    ),
    Query(
        "sentinel",
        "Whether the staged change undoes a colleague's recent work or restores reverted code.",
        {"revision": _text("Check this commit instead")},
        command("sentinel", words="revision"),
    ),
    Query(
        "why",
        "Who wrote lines and why: commit, agent, model and request.",
        {"target": _text("PATH:LINE, PATH:FIRST-LAST, PATH or a symbol")},
        command("why", words="target"),
        required=("target",),
    ),
    Query(
        "trust",
        "Each folder's tier: T0 only propose, T1 edit, T2 also commit on a branch, T3 also merge.",
        {"path": _text("Explain the tier of this path")},
        lambda asking, given: (_EXPLAIN if given.get("path") else _LADDER)(asking, given),
    ),
    Query(
        "polygraph",
        "Mutation-test the change: lists the bugs in it that no test would notice.",
        {
            "paths": _texts("Mutate these files whole instead"),
            "base": _BASE,
            "budget": {**_number(120, 1, 600), "description": "Seconds"},
        },
        command("polygraph", options=("base", "budget"), words="paths"),
        runs_code=True,
    ),
    Query(
        "receipts",
        "Check the finished change (API, tests, lint, mutants, behaviour) and sign the result.",
        {"base": _BASE, "only": _texts("Check only these claims")},
        command("receipts", options=("base", "only")),
        runs_code=True,
    ),
    Query(
        "codemod",
        "Make a learned edit at every match. Applied at T2 and up, else saved as a patch.",
        {
            "name": _text("Leave it out to list the codemods"),
            "paths": _texts("Only these files and folders"),
            "dry_run": _switch("Only show the matches"),
        },
        run_codemod,
        writes=True,
    ),
)
