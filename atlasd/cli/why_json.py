"""The JSON of `atlas why`. What many lines share stands once, and they refer to it."""

from dataclasses import asdict

from atlas_miners.provenance.blame import Commit
from atlas_miners.provenance.evidence import Explained
from atlas_miners.provenance.sessions import Turn
from atlas_store.words import iso
from atlasd.why import Answer

_OF_A_TURN = (
    *("request", "reasoning", "input_tokens", "cached_tokens", "output_tokens"),
    *("skill", "codemod", "context"),
)


def as_json(answer: Answer) -> dict[str, object]:
    """The document. `record` is an index into `records`, and `commit` a key of `commits`."""
    found = answer.explanation
    sources = {id(line.edit or line.credit): line for line in found.lines if line.author}
    ranks = {key: rank for rank, key in enumerate(sources)}
    commits = {line.commit.id: line.commit for line in found.lines if line.commit}
    return {
        "path": found.path,
        "lines": [_line(each, ranks.get(id(each.edit or each.credit))) for each in found.lines],
        "records": [_record(answer, line) for line in sources.values()],
        "commits": {name: _commit(answer, commit) for name, commit in commits.items()},
        "uncommitted_receipt": _receipt(answer, None),
        "scars": [asdict(each) for each in answer.landmines],
        "scars_caveat": answer.scars_caveat,
    }


def _line(line: Explained, record: int | None) -> dict[str, object]:
    author = line.author
    return {
        "line": line.number,
        "commit": line.commit and line.commit.id,
        "origin": "agent" if author else "unknown",
        "evidence": line.grade,
        "agent": author and author.agent,
        "model": author and author.model,
        "fingerprint": author and author.fingerprint,
        "session": (author and author.session) or None,
        "record": record,
    }


def _record(answer: Answer, line: Explained) -> dict[str, object]:
    turn, is_forgotten = answer.explanation.backgrounds[line.number]
    edit = line.edit
    shared = None
    if edit and edit.signer:
        name = answer.signers.get(edit.signer)
        shared = {"key_id": edit.signer, "name": name, "trusted": name is not None}
    return {
        "source": line.credit.source if line.credit else "atlas",
        "recorded_at": edit and iso(edit.recorded_at),
        "shared_by": shared,
        **{name: getattr(turn or Turn("", "", "", 0), name) for name in _OF_A_TURN},
        "usd": turn and turn.cost_usd,
        "forgotten": is_forgotten,
    }


def _commit(answer: Answer, commit: Commit) -> dict[str, object]:
    number = answer.explanation.pull_requests.get(commit.id)
    return {
        "author": commit.author,
        "authored_at": iso(commit.authored_at),
        "subject": commit.subject,
        "pull_request": number,
        "link": answer.forge and answer.forge.link(commit.id, number),
        "shallow_edge": commit.is_shallow_edge,
        "remark": answer.explanation.remarks.get(commit.id),
        "receipt": _receipt(answer, commit.id),
    }


def _receipt(answer: Answer, commit: str | None) -> dict[str, object] | None:
    if (record := answer.receipts.get(commit)) is None:
        return None
    receipt = record.receipt
    return {"id": record.id, "verdict": receipt.verdict, "failed_claims": receipt.failed_claims}
