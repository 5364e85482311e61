"""`atlas why`."""

import time
from collections.abc import Sequence
from itertools import groupby

import click

from atlas_miners.provenance.blame import Commit
from atlas_miners.provenance.why import Explained, Explanation, explain
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say

_LINES_SHOWN = 3
_COLUMNS_SHOWN = 100


@click.command(
    epilog=examples("atlas why src/cart.py:42", "atlas why src/cart.py:40-60", "atlas why cart.py")
)
@click.argument("target", metavar="PATH[:LINE[-LINE]]")
@json_option
def command(target: str, as_json: bool) -> None:
    """Say which agent, model and session wrote lines of the working tree, and in which commit.

    Atlas knows what `atlas hook claude-code` recorded. A line with no record is unknown, which
    does not mean that a person wrote it.
    """
    explanation = explain(Repo.discover(), target)
    if as_json:
        print_json({"path": explanation.path, "lines": [_json(each) for each in explanation.lines]})
    else:
        _show(explanation)


def _json(line: Explained) -> dict[str, object]:
    author = line.edit.author if line.edit else None
    return {
        "line": line.number,
        "commit": line.commit and line.commit.id,
        "origin": "agent" if author else "unknown",
        "evidence": "recorded" if author else None,
        "agent": author and author.agent,
        "model": author and author.model,
        "fingerprint": author and author.fingerprint,
        "session": author and author.session,
    }


def _show(explanation: Explanation) -> None:
    path, lines = explanation.path, explanation.lines
    if not lines:
        say(f"{path} is empty.")
        return
    recorded = sum(line.edit is not None for line in lines)
    where = f"{path}:{_span(lines)}"
    if recorded:
        share = f"{recorded:,} of {counted(len(lines), 'line')}"
        say(Styled("AGENT", "strong"), f"  wrote {share} in {where}")
    else:
        say(Styled("UNKNOWN", "strong"), f"  no agent provenance for {where}")
    # Blank lines would break up runs and say nothing.
    shown = [line for line in lines if line.text.strip()] or lines
    for _, run in groupby(shown, lambda line: (line.edit and line.edit.author, line.commit)):
        say()
        _show_run(list(run), len(str(lines[-1].number)))
    say()
    if not recorded:
        say("Unknown does not mean a person: Atlas knows only what an agent's hook told it.")
    if commit := next((line.commit for line in shown if line.commit), None):
        say(f"Read a whole change with `git show {commit.id[:10]}`.")
    elif recorded:
        say("Check the uncommitted change with `atlas receipts`.")


def _show_run(run: Sequence[Explained], width: int) -> None:
    edit, span = run[0].edit, Styled(f"  {_span(run)}  ", "strong")
    indent = " " * len(span.text)
    if edit:
        model = edit.author.model or "model unknown"
        say(span, Styled(edit.author.agent, "warn"), f", {model}, session {edit.author.session}")
        say(indent, f"recorded by Atlas on {_day(edit.recorded_at)}")
    else:
        say(span, "no agent provenance")
    say(indent, _history(run[0].commit))
    listed = run if len(run) <= _LINES_SHOWN + 1 else run[:_LINES_SHOWN]
    for line in listed:
        text = line.text.rstrip().expandtabs(4)
        cut = text[:_COLUMNS_SHOWN] + ("..." if len(text) > _COLUMNS_SHOWN else "")
        say(Styled(f"    {line.number:>{width}} | {cut}", "faint"))
    if len(listed) < len(run):
        say(Styled(f"    {'':>{width}} | ... to line {run[-1].number}", "faint"))


def _history(commit: Commit | None) -> str:
    if commit is None:
        return "not committed yet"
    edge = " (or earlier: this clone is shallow)" if commit.is_shallow_edge else ""
    return (
        f"{commit.id[:10]}{edge} by {commit.author}, {_day(commit.authored_at)}: {commit.subject}"
    )


def _span(lines: Sequence[Explained]) -> str:
    first, last = lines[0].number, lines[-1].number
    return str(first) if first == last else f"{first}-{last}"


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))
