"""Recording a diff that a person denied, which `atlas scars` then holds against its functions."""

import json
import os
import secrets
import time
from collections.abc import Sequence

from atlas_miners.scars.sources import is_source, parse_functions
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo
from atlasd.edits.cause import Cause, keep_remark
from atlasd.edits.disk import Swap
from atlasd.edits.lines import differences, lines_of


def record_rejection(repo: Repo, cause: Cause, swaps: Sequence[Swap], reason: str) -> None:
    """Note which functions the diff would have changed. Its text is not kept."""
    key = secrets.token_hex(16)
    about = (time.time(), repo.head(), cause.session, cause.model or cause.agent)
    rows = [(key, os.fsencode(swap.path), *about, json.dumps(_symbols(swap))) for swap in swaps]
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute_many("INSERT INTO rejections VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        keep_remark(ledger, key, cause, reason)


def _symbols(swap: Swap) -> list[str]:
    if not is_source(swap.path):
        return []
    before, after = swap.contents
    changes = differences(lines_of(before), lines_of(after))
    # By both sides, as lines that are added at a function's end are in it only afterwards.
    sides = ((before, [each.old for each in changes]), (after, [each.new for each in changes]))
    touched = {
        function.symbol
        for content, spans in sides
        for function in parse_functions(swap.path, content)
        if any(
            span.start < function.end_line and span.stop >= function.start_line for span in spans
        )
    }
    return sorted(touched)
