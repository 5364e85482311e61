"""The findings of `doctor` and `status` as a terminal shows them."""

from collections.abc import Sequence

from atlasd.cli.output import Styled, say
from atlasd.health.finding import Finding, Status

_STYLES = {Status.OK: "good", Status.WARN: "warn", Status.FAIL: "bad"}


def show_findings(findings: Sequence[Finding]) -> None:
    """One row each, with the fix below it."""
    width = max(len(each.name) for each in findings)
    margin = "\n" + " " * (width + 10)
    for each in findings:
        text = f"{each.detail}\n{each.fix}" if each.fix else each.detail
        status = Styled(each.status.ljust(4), _STYLES[each.status])
        say("  ", status, f"  {each.name.ljust(width)}  ", text.replace("\n", margin))
