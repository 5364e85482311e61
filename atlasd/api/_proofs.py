"""Polygraph and receipts, through the functions that their commands call."""

from collections.abc import Sequence

from atlas_receipts import records
from atlas_receipts.attachment import attach_receipt
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.signers import take_signer
from atlas_store.change import working_change
from atlas_store.config import Base
from atlas_store.progress import silent
from atlas_store.repo import Repo
from atlas_verify.polygraph import Request, run_polygraph
from atlasd import __version__
from atlasd.api._answers import Claim, Mutant, PolygraphReport, Receipt
from atlasd.api._copying import copied
from atlasd.api._errors import require, translated
from atlasd.api._queries import configured

_SECTIONS = ("projects", "polygraph", "sandbox")


@translated()
def polygraph(
    repo: Repo, paths: tuple[str, ...], base: str | None, seconds: float | None, python: str | None
) -> PolygraphReport:
    """As `atlas polygraph`."""
    config, caveats = configured(repo, *_SECTIONS)
    report = run_polygraph(repo, config, Request(paths, base, budget=seconds, python=python))
    if report.interrupted:
        raise KeyboardInterrupt
    mutants = [copied(Mutant, each) for each in report.mutants]
    notes = [note for each in report.baselines for note in each.notes]
    notes += [f"Skipped {each.path}: {each.reason}" for each in report.skipped]
    return copied(PolygraphReport, report, mutants=mutants, caveats=(*caveats, *notes))


@translated()
def receipt(repo: Repo, base: str | None, only: Sequence[str], python: str | None) -> Receipt:
    """As `atlas receipts`."""
    require(set(only) <= set(CLAIMS), "only", only, f"a list of some of {', '.join(CLAIMS)}")
    signer, change = take_signer(), working_change(repo, base)
    before = Base(change.base) if change.base else None
    config, caveats = configured(repo, *_SECTIONS, "receipts", "benchmarks", base=before)
    inquiry = Inquiry(repo, config, change, python, silent)
    record = issue_receipt(inquiry, only or CLAIMS, signer, __version__)
    if head := repo.head():
        attach_receipt(repo, head)
    return copied(
        Receipt,
        record.receipt,
        id=record.id,
        path=records.write_file(repo, record).relative_to(repo.root).as_posix(),
        claims=[copied(Claim, c, evidence=c.to_json()["evidence"]) for c in record.receipt.claims],
        caveats=(*caveats, *record.receipt.caveats),
    )
