"""`atlas why` in words: one block for each writer and commit, wherever its lines are."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from atlas_miners.provenance.blame import Commit
from atlas_miners.provenance.evidence import Explained
from atlas_miners.provenance.outside import Grade
from atlas_miners.provenance.outside.credit import spans
from atlas_miners.provenance.sessions import Turn
from atlas_store.words import counted
from atlasd.cli.output import Styled, say
from atlasd.scars_text import headline
from atlasd.why import Answer

_BLOCKS_SHOWN = 12
_SPANS_SHOWN = 6
_LINES_SHOWN = 3
_COLUMNS_SHOWN = 100
_EXCERPT_SHOWN = 240
_SOURCES = {
    "git-ai": "imported from a git-ai note",
    "agent-trace": "imported from an Agent Trace record",
    "entire": "imported from an Entire checkpoint, which names files and not lines",
    "trailer": "declared by the commit, which does not say which lines",
}


def show(answer: Answer, *, in_full: bool) -> None:
    """Print the verdict, the blocks, the scars and the next step."""
    path, lines = answer.explanation.path, answer.explanation.lines
    if not lines:
        say(f"{path} is empty.")
        return
    # Blank lines would make blocks of their own, and say nothing.
    telling = [line for line in lines if line.text.strip()] or lines
    _show_verdict(f"{path}:{_span(lines[0].number, lines[-1].number)}", telling)
    blocks = _blocks(answer, telling)
    ranked = sorted(blocks, key=lambda block: (block[0].author is None, -len(block)))
    shown = blocks if in_full else sorted(ranked[:_BLOCKS_SHOWN], key=lambda b: b[0].number)
    blank = {line.number for line in lines if not line.text.strip()}
    for block in shown:
        say()
        _show_block(answer, block, blank, in_full=in_full)
    say()
    if hidden := len(blocks) - len(shown):
        say(f"And {counted(hidden, 'smaller block')}: `--all` shows them.")
    for landmine in answer.landmines:
        say(Styled("Scars  ", "warn"), headline(landmine))
    if answer.scars_caveat:
        say(f"Scars may be missing, as {answer.scars_caveat}: run `atlas scars`.")
    if not any(line.author for line in telling):
        say("Unknown does not mean a person. `atlas connect` records an agent from now on.")
    if commit := ranked[0][0].commit:
        say(f"Read the change with `git show {commit.id[:10]}`.")
    elif None not in answer.receipts:
        say("Check the uncommitted change with `atlas receipts`.")


def _show_verdict(where: str, lines: Sequence[Explained]) -> None:
    grades = Counter(line.grade for line in lines if line.grade)
    if not grades:
        say(Styled("UNKNOWN", "strong"), f"  no agent provenance for {where}")
        return
    share = f"{grades.total():,} of {counted(len(lines), 'line')}"
    by_grade = ", ".join(f"{grades[grade]:,} {grade}" for grade in Grade if grades[grade])
    say(Styled("AGENT", "strong"), f"  wrote {share} in {where} ({by_grade})")


def _blocks(answer: Answer, lines: Sequence[Explained]) -> list[list[Explained]]:
    blocks: dict[object, list[Explained]] = {}
    for line in lines:
        background = answer.explanation.backgrounds.get(line.number)
        key = (line.author, line.grade, line.commit, background, line.edit and line.edit.signer)
        blocks.setdefault(key, []).append(line)
    return list(blocks.values())


def _show_block(answer: Answer, block: list[Explained], blank: set[int], *, in_full: bool) -> None:
    first, where = block[0], Styled(f"  {_spans(block, blank, in_full=in_full)}  ", "strong")
    if author := first.author:
        fingerprint = f" (fingerprint {author.fingerprint})" if author.fingerprint else ""
        turn, _ = answer.explanation.backgrounds[first.number]
        model = author.model or ("by a codemod" if turn and turn.codemod else "model unknown")
        say(where, Styled(author.agent, "warn"), f", {model}{fingerprint}")
    else:
        say(where, "no agent provenance")
    for label, text in [*_about_agent(answer, first), *_about_commit(answer, first)]:
        # Others' words stay on one line, where they cannot pass for a line of Atlas's own.
        flat = " ".join(text.split())
        say(Styled(f"    {label:<10}", "faint"), flat if in_full else _cut(flat, _EXCERPT_SHOWN))
    width = len(str(answer.explanation.lines[-1].number))
    for line in block[:_LINES_SHOWN]:
        text = _cut(line.text.rstrip().expandtabs(4), _COLUMNS_SHOWN)
        say(Styled(f"    {line.number:>{width}} | {text}", "faint"))
    if rest := block[_LINES_SHOWN:]:
        say(Styled(f"    {'':>{width}} | and {counted(len(rest), 'more line')}", "faint"))


def _about_agent(answer: Answer, line: Explained) -> Iterator[tuple[str, str]]:
    if not line.author:
        return
    turn, is_forgotten = answer.explanation.backgrounds[line.number]
    yield "evidence", _SOURCES[line.credit.source] if line.credit else _recording(answer, line)
    told = {"session": line.author.session}
    if turn:
        told |= {name: getattr(turn, name) for name in ("request", "reasoning", "skill", "codemod")}
    yield from ((label, text) for label, text in told.items() if text)
    if is_forgotten:
        yield "request", "forgotten"
    yield "cost", _cost(turn)


def _recording(answer: Answer, line: Explained) -> str:
    assert line.edit
    signer, when = line.edit.signer, f"recorded by Atlas on {_day(line.edit.recorded_at)}"
    if signer in answer.signers:
        return f"{when}, shared by {answer.signers[signer]}"
    return f"{when}, says the unknown key {signer[:16]}: it earns nothing" if signer else when


def _cost(turn: Turn | None) -> str:
    if turn is None:
        return "unknown"
    kinds = {"in": turn.input_tokens, "cached": turn.cached_tokens, "out": turn.output_tokens}
    tokens = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    usd = turn.cost_usd
    money = "unknown" if usd is None else f"${usd:.{4 if 0 < usd < 0.01 else 2}f} for the request"
    return f"{money} (tokens: {tokens})" if tokens else money


def _about_commit(answer: Answer, line: Explained) -> Iterator[tuple[str, str]]:
    commit, found = line.commit, answer.explanation
    yield "commit", _history(commit) if commit else "not committed yet"
    if commit and (number := found.pull_requests.get(commit.id)):
        yield (
            "merged in",
            f"#{number} {answer.forge.link(commit.id, number) if answer.forge else ''}",
        )
    if commit and not line.author and commit.id in found.remarks:
        yield "note", found.remarks[commit.id]
    if record := answer.receipts.get(commit.id if commit else None):
        failed = ", ".join(record.receipt.failed_claims)
        yield "receipt", f"{record.short_id} {record.receipt.verdict} {failed}"
    elif line.edit:
        yield "receipt", "none found"


def _history(commit: Commit) -> str:
    edge = " (or earlier: this clone is shallow)" if commit.is_shallow_edge else ""
    return (
        f"{commit.id[:10]}{edge} by {commit.author}, {_day(commit.authored_at)}: {commit.subject}"
    )


def _spans(block: Sequence[Explained], blank: set[int], *, in_full: bool) -> str:
    own = {line.number for line in block}
    runs = ([number for number in span if number in own] for span in spans(own | blank))
    texts = [_span(run[0], run[-1]) for run in runs if run]
    return ", ".join(
        texts if in_full or not texts[_SPANS_SHOWN:] else [*texts[:_SPANS_SHOWN], "..."]
    )


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}..."


def _day(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(seconds))
