"""The Sentinel's findings in words. The git hook shows them too, so nothing heavy is imported."""

import time
from collections.abc import Iterator, Sequence

from atlas_miners.sentinel import Finding

_LINE_CHARACTERS = 160


def describe(findings: Sequence[Finding], lines_shown: int) -> Iterator[str]:
    """For each commit a paragraph: who shipped what, and the lines that undo it."""
    for shipped in dict.fromkeys(each.shipped for each in findings):
        own = [each for each in findings if each.shipped == shipped]
        verb = "Brings back what was reverted" if shipped.is_revert else "Undoes work"
        where = f", pull request #{own[0].pull_request}" if own[0].pull_request else ""
        day = time.strftime("%Y-%m-%d", time.localtime(shipped.time))
        yield ""
        yield f"  {verb} by {shipped.name} ({shipped.id[:10]}{where}, {day})"
        yield f"  {shipped.subject[:_LINE_CHARACTERS]}"
        if own[0].link:
            yield f"  {own[0].link}"
        for finding in own:
            yield f"    {finding.path}:{finding.line}"
            rows = finding.diff.split("\n")
            yield from (f"    {row[:_LINE_CHARACTERS]}" for row in rows[:lines_shown])
            if len(rows) > lines_shown:
                yield f"    and {len(rows) - lines_shown} more lines"
