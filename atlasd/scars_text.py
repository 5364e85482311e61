"""Landmines in words. The git hook shows them too, so nothing heavy is imported."""

from collections.abc import Iterator, Sequence

from atlas_miners.scars.landmine import Kind, Landmine
from atlas_store.words import a_few, counted

_SUBJECT_CHARACTERS = 100
_WARNED_OF = 3
_NOUNS = {
    ("fix", "fixes"): (Kind.FIX, Kind.QUICK_FIX),
    ("hotfix", "hotfixes"): (Kind.HOTFIX,),
    ("revert", "reverts"): (Kind.REVERT, Kind.AGENT_REVERT),
    ("failed claim", "failed claims"): (Kind.FAILED_CLAIM,),
    ("rejected diff", "rejected diffs"): (Kind.REJECTED,),
}


def signs(level: int) -> str:
    """A level as it is drawn."""
    return "⚠" * level


def headline(landmine: Landmine) -> str:
    """Its level, its place and the sum of its scars."""
    place = f"{landmine.path}:{landmine.start_line}  {landmine.symbol}"
    return f"{signs(landmine.level)}  {place}  {summary(landmine)}".lstrip()


def summary(landmine: Landmine) -> str:
    """`3 fixes and 1 revert, the last on 2026-03-01`."""
    scars = [each for each in landmine.evidence if each.kind != Kind.BLAMED]
    if not scars:
        return "no scars"
    counts = {nouns: sum(each.kind in kinds for each in scars) for nouns, kinds in _NOUNS.items()}
    *others, last = (counted(count, *nouns) for nouns, count in counts.items() if count)
    listed = f"{', '.join(others)} and {last}" if others else last
    when = f"{listed}, the last on" if len(scars) > 1 else f"{listed} on"
    dismissal = f"; dismissed: {landmine.dismissed}" if landmine.dismissed else ""
    return f"{when} {max(each.date for each in scars)}{dismissal}"


def story(landmine: Landmine, scars_shown: int) -> Iterator[str]:
    """Indented lines on its latest scars and on who knows it. Blamed commits fill spare room."""
    shown = sorted(landmine.evidence, key=lambda each: each.kind == Kind.BLAMED)[:scars_shown]
    width = max((len(each.kind) for each in shown), default=0)
    for scar in (each for each in landmine.evidence if each in shown):
        kind, subject = scar.kind.replace("_", " "), scar.subject[:_SUBJECT_CHARACTERS]
        yield f"    {scar.date}  {scar.commit[:10]}  {kind:<{width}}  {subject} ({scar.author})"
        if scar.link:
            yield f"                {scar.link}"
    if (more := len(landmine.evidence) - len(shown)) and shown:
        yield f"    and {counted(more, 'more commit')}"
    if landmine.experts:
        known = (
            f"{each.name} ({counted(each.commits, 'commit')}, last in {each.last_date[:7]})"
            for each in landmine.experts
        )
        yield f"    Ask {', '.join(known)}"


def warning(landmines: Sequence[Landmine]) -> str:
    """What a model is told of landmines: the riskiest few, each with its latest scars."""
    lines = []
    for landmine in landmines[:_WARNED_OF]:
        lines.append(f"  {headline(landmine)}")
        scars = [each for each in landmine.evidence if each.kind != Kind.BLAMED][:_WARNED_OF]
        lines += (f"    {e.commit[:10]}  {e.subject[:_SUBJECT_CHARACTERS]}" for e in scars)
    if more := landmines[_WARNED_OF:]:
        lines.append(f"  and {a_few([each.symbol for each in more])}")
    advice = "Keep what those commits fixed (`git show COMMIT`), and cover your change with a test."
    return "\n".join([*lines, advice])
