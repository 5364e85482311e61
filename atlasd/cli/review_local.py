"""`atlas review --local`, for a person and as JSON."""

from atlas_receipts.claim import Claim, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.change import working_change
from atlas_store.config import Config
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.agent_text import show_diff
from atlasd.cli.g.review_text import review_json, show_review
from atlasd.cli.output import Styled, print_json, say
from atlasd.cli.progress import showing_progress
from atlasd.cli.receipt_text import warn_of_vain_acceptance
from atlasd.models.asking import Models
from atlasd.review.local import ROLE, LocalReview, Opinion, opinion_on, review_locally
from atlasd.scars_text import headline

_FINDINGS_SHOWN = 10
_VERDICTS = {
    Exit.OK: Styled("CLEAN", "good"),
    Exit.FAILED: Styled("FINDINGS", "bad"),
    Exit.UNCHECKED: Styled("UNCHECKED", "warn"),
}
_STYLES = {Status.PASS: "good", Status.FAIL: "bad"}


def review_change(
    repo: Repo,
    config: Config,
    models: Models | None,
    base: str | None,
    python: str | None,
    accepted: tuple[str, ...],
    *,
    as_json: bool,
) -> Exit:
    """Review the present change, print what was found, and return the exit code."""
    change, opinion = working_change(repo, base), None
    with showing_progress() as progress:
        inquiry = Inquiry(repo, config, change, python, progress, accepted)
        found = review_locally(inquiry)
        if change.files and models and models.has(ROLE):
            opinion = opinion_on(found, inquiry, models)
    warn_of_vain_acceptance(inquiry.accepted_in_vain([found.api]))
    code = Exit.FAILED if found.has_faults else Exit.UNCHECKED if found.unchecked else Exit.OK
    if as_json:
        claims = {"survivors": found.survivors.to_json(), "api": found.api.to_json()}
        verdict = {"verdict": _VERDICTS[code].text.lower(), "base": change.base}
        print_json(verdict | review_json(found.history) | claims | {"opinion": _json(opinion)})
    elif not change.files:
        say("Nothing has changed.")
    else:
        since = f" since {change.base[:10]}" if change.base else ""
        say(_VERDICTS[code], f"  {counted(len(change.files), 'changed file')}{since}\n")
        _show(found, opinion)
    return code


def _show(found: LocalReview, opinion: Opinion | None) -> None:
    history = found.history
    show_review(history)
    told = history.caution.landmines if history.caution else ()
    if landmines := [each for each in history.landmines if each not in told]:
        say(Styled("LANDMINES", "warn"), "\n", *(f"  {headline(each)}\n" for each in landmines))
    _show_claim("SURVIVORS", found.survivors, "atlas polygraph")
    _show_claim("API", found.api, "atlas receipts")
    if not (history.landmines or history.reversals or history.caveats):
        say("It touches no landmine, and undoes no colleague's recent work.")
    if opinion:
        count = f"{counted(len(opinion.comments), 'comment')} by {opinion.model}"
        say("\n", Styled("OPINION", "strong"), f"  {count}, not checked ({opinion.used.cost_text})")
        for row in filter(
            None, [*(f"{c.place}  {c.message}" for c in opinion.comments), opinion.note]
        ):
            say(f"  {row}")


def _show_claim(title: str, claim: Claim, command: str) -> None:
    say(Styled(title, _STYLES.get(claim.status, "warn")), f"  {claim.reason}")
    is_skipped = claim.status is Status.SKIPPED  # Its notes then say what to do.
    findings = [each for each in claim.findings if is_skipped or each.level is not Level.NOTE]
    for finding in findings[:_FINDINGS_SHOWN]:
        say("  ", f"{finding.place}  {finding.message}".strip())
        show_diff(finding.detail.splitlines())
    if len(findings) > _FINDINGS_SHOWN:
        say(f"  and {len(findings) - _FINDINGS_SHOWN:,} more, which `{command}` shows")
    say()


def _json(opinion: Opinion | None) -> dict[str, object] | None:
    if opinion is None:
        return None
    comments = [{"path": c.path, "line": c.line, "text": c.message} for c in opinion.comments]
    facts = {"model": opinion.model, "usd": opinion.used.usd, "note": opinion.note or None}
    return {**facts, "comments": comments}
