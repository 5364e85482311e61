"""What the ledger holds against code. A new record about commits is a function in `_READERS`."""

import base64
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping

from atlas_miners.mainline.reverts import named_commits
from atlas_miners.provenance.aside import sessions_aside
from atlas_miners.provenance.attribution import attribute
from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.edits import edits_of
from atlas_miners.provenance.marks import marks_of
from atlas_miners.provenance.outside.trailers import declared_by
from atlas_miners.scars.landmine import Kind
from atlas_miners.scars.mining import Step
from atlas_miners.scars.past import Chronicle, Event, Incident
from atlas_miners.scars.sources import Function
from atlas_store.database import Database
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo

_RECEIPTS = """
SELECT commit_id, envelope FROM receipt_commits JOIN receipts ON id = receipt_id
ORDER BY created_at
"""
# To turn down one attempt after another is one scar.
_REJECTIONS = """
SELECT r.path, symbol.value, head, author, max(rejected_at), json_array_length(symbols), text
FROM rejections AS r JOIN json_each(symbols) AS symbol LEFT JOIN remarks ON remarks.id = r.id
WHERE rejected_at <= ? AND head IS NOT NULL GROUP BY r.path, symbol.value, r.session
"""


def read_incidents(repo: Repo, chronicle: Chronicle) -> dict[str, Incident]:
    """By commit."""
    found = dict(_declared_reverts(chronicle))
    if has_ledger(repo):
        with open_ledger(repo) as ledger:
            found.update(each for read in _READERS for each in read(repo, ledger, chronicle))
    return found


def with_rejections(
    repo: Repo, pasts: Mapping[Function, list[Event]], until: float
) -> dict[Function, list[Event]]:
    """The pasts with the diffs that a person denied. Those are in no commit, so they go by name."""
    rejected = defaultdict(list)
    if has_ledger(repo):
        with open_ledger(repo) as ledger:
            for path, symbol, head, author, at, breadth, why in ledger.each(_REJECTIONS, (until,)):
                said = f"Denied: {why}" if why else "Denied with no reason"
                step = Step(head, (), (author, ""), int(at), said, ())
                event = Event(step, Kind.REJECTED, 0, breadth, is_birth=False)
                rejected[os.fsdecode(path), symbol].append(event)
    return {
        function: sorted([*more, *past], key=lambda event: -event.step.time)
        if (more := rejected.get((function.path, function.symbol)))
        else past
        for function, past in pasts.items()
    }


def _failed_claims(
    repo: Repo, ledger: Database, chronicle: Chronicle
) -> Iterator[tuple[str, Incident]]:
    """Of each claim about a commit, the last result counts. To be skipped is no result."""
    statuses: dict[str, dict[str, str]] = {}
    for commit, envelope in ledger.each(_RECEIPTS):
        statement = json.loads(base64.b64decode(json.loads(envelope)["payload"], b"-_"))
        for claim in statement["predicate"]["claims"]:
            if claim["status"] != "skipped":
                statuses.setdefault(commit, {})[claim["name"]] = claim["status"]
    for commit, claims in statuses.items():
        if failed := [name for name, status in claims.items() if status == "fail"]:
            yield commit, Incident(Kind.FAILED_CLAIM, f"{', '.join(failed)} failed")


def _agent_reverts(
    repo: Repo, ledger: Database, chronicle: Chronicle
) -> Iterator[tuple[str, Incident]]:
    for step, kind in chronicle.kinds.items():
        if kind is Kind.REVERT and _removes_an_agents_lines(repo, ledger, step):
            yield step.commit, Incident(Kind.AGENT_REVERT)


def _declared_reverts(chronicle: Chronicle) -> Iterator[tuple[str, Incident]]:
    """Those that name a commit which says that an agent wrote it. They need no ledger."""
    for step, kind in chronicle.kinds.items():
        if kind is Kind.REVERT and (names := tuple(named_commits(step.message))):
            undone = (each for each in chronicle.steps if each.commit.startswith(names))
            if any(declared_by(*each.author, each.message) for each in undone):
                yield step.commit, Incident(Kind.AGENT_REVERT)


def _removes_an_agents_lines(repo: Repo, ledger: Database, step: Step) -> bool:
    aside = sessions_aside(repo, ledger)
    for edit in step.edits:
        # A commit's time is cut to whole seconds.
        # Which keys are trusted is not known on this floor, so no shared record leaves a scar.
        own = (each for each in edits_of(ledger, edit.path) if not each.signer)
        own = (each for each in own if each.author.session not in aside)
        if earlier := [each for each in own if int(each.recorded_at) <= step.time]:
            content = read_blobs(repo, [edit.old_blob])[edit.old_blob] or b""
            written = attribute(earlier, marks_of(content))
            for start, lines in edit.removed:
                if any(line[1] and index in written for index, line in enumerate(lines, start)):
                    return True
    return False


_READERS = (_failed_claims, _agent_reverts)
