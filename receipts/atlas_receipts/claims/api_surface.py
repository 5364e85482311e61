"""Is everything that was public still there, and still usable as it was?"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from atlas_receipts.claim import ACCEPTED_AS, MAX_FINDINGS, Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.errors import AtlasError
from atlas_store.words import a_few, counted
from atlas_verify.api_surface import Audience, Difference, Report, compare_api
from atlas_verify.api_surface.callers import Use, callers_of
from atlas_verify.api_surface.symbols import CONSTRUCTORS

_NAME = "api_surface"
_MAX_CALLERS = 10
_MAX_BREAKS = 1000


def check(inquiry: Inquiry) -> Claim:
    """Fail on a break that the user has not accepted. What is doubtful is a warning."""
    settings = inquiry.config["receipts"]
    audience = Audience(settings["public_modules"], settings["private_modules"])
    report = compare_api(inquiry.repo, inquiry.change, audience, inquiry.progress)
    accepted = [each for each in report.differences if _accepting(inquiry, each)]
    rest = [each for each in report.differences if not _accepting(inquiry, each)]
    breaks = [each for each in rest if not each.doubt]
    findings = _unchecked(report)
    try:
        callers = callers_of(inquiry.repo, inquiry.config, breaks, inquiry.progress)
    except AtlasError as error:
        # A break stays a break when the index cannot be had.
        callers = {}
        findings.append(Finding(Level.WARNING, f"callers are unknown: {error.cause}"))
    findings += [_finding(Level.ERROR, each, "", _listed(callers.get(each))) for each in breaks]
    findings += [_finding(Level.WARNING, each, f" ({each.doubt})") for each in rest if each.doubt]
    findings += [_finding(Level.NOTE, each, " (accepted)") for each in accepted]
    facts = {
        "files": len(report.files),
        "breaks": [_fact(each, callers.get(each)) for each in breaks[:_MAX_BREAKS]],
        "accepted": [{"name": each.name, "problem": each.problem} for each in accepted],
        ACCEPTED_AS: sorted({name for each in accepted for name in _accepting(inquiry, each)}),
        "unchecked": [*(each.path for each in report.unread), *report.foreign][:MAX_FINDINGS],
    }
    return Claim(_NAME, *_verdict(report, breaks, len(accepted)), tuple(findings), facts)


def _accepting(inquiry: Inquiry, difference: Difference) -> list[str]:
    """A constructor also answers to the name of its class, and a module to the end of its path."""
    names = [*difference.names, *(name.replace("/", ".") for name in difference.names)]
    split = (name.rpartition(".") for name in names)
    return inquiry.accepting(*names, *(a for a, _, b in split if b in CONSTRUCTORS))


def _verdict(report: Report, breaks: Sequence[Difference], accepted: int) -> tuple[Status, str]:
    if breaks:
        names = a_few(list(dict.fromkeys(each.name for each in breaks)))
        count = counted(len(breaks), "break")
        return Status.FAIL, f"{count} in {names}; if intended, pass --accept NAME"
    if report.unread:
        first, *others = report.unread
        more = f", and {counted(len(others), 'other file')} cannot be read" if others else ""
        return Status.SKIPPED, f"could not check: {first.path} {first.reason}{more}"
    if report.foreign and not report.files:
        return Status.SKIPPED, f"could not check: Atlas reads no API in {a_few(report.foreign)}"
    if not report.files:
        return Status.PASS, "no source file that can hold public API changed"
    doubts = sum(bool(each.doubt) for each in report.differences)
    parts = [
        f"{counted(accepted, 'difference')} accepted, no other break" if accepted else "no break",
        f" in {counted(len(report.files), 'changed file')}",
        f", {doubts} doubtful" if doubts else "",
        f"; {len(report.foreign)} in other languages not checked" if report.foreign else "",
    ]
    return Status.PASS, "".join(parts)


def _unchecked(report: Report) -> list[Finding]:
    unread = [(each.reason, each.path, each.line) for each in report.unread]
    unread += [("is in a language that Atlas does not read", path, None) for path in report.foreign]
    return [
        Finding(Level.WARNING, f"not checked: this file {why}", path, line)
        for why, path, line in unread
    ]


def _finding(level: Level, difference: Difference, remark: str, detail: str = "") -> Finding:
    """What is gone has no line after the change, so its old one stands in the message."""
    text = f"`{difference.name}` {difference.problem}"
    if difference.new:
        return Finding(level, text + remark, *difference.new, detail)
    path, line = difference.old
    return Finding(level, f"{text}; it was defined at line {line}{remark}", path, None, detail)


def _listed(uses: Sequence[Use] | None) -> str:
    lines = [
        f"{'used' if use.exact else 'perhaps used'} at {use.path}:{use.line}" for use in uses or ()
    ]
    more = [f"and {len(lines) - _MAX_CALLERS} more"] if len(lines) > _MAX_CALLERS else []
    return "\n".join(lines[:_MAX_CALLERS] + more)


def _fact(difference: Difference, uses: Sequence[Use] | None) -> dict[str, Any]:
    return {
        "name": difference.name,
        "other_names": list(difference.names[1 : _MAX_CALLERS + 1]),
        "problem": difference.problem,
        "held": list(difference.held[:MAX_FINDINGS]),
        "callers": None if uses is None else [asdict(use) for use in uses[:_MAX_CALLERS]],
    }
