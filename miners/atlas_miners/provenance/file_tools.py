"""Recording a tool that writes one file, and says beforehand what it will write."""

from collections.abc import Sequence
from typing import NamedTuple

from atlas_miners.provenance.contents import read_blobs, read_committed, read_file
from atlas_miners.provenance.diff import added_lines, lost_marks
from atlas_miners.provenance.edits import Call, Rewrite
from atlas_miners.provenance.exemplars import keep_text
from atlas_miners.provenance.marks import Mark, marks_of, sole_places, split_lines
from atlas_miners.provenance.pending import keep_note, take_note
from atlas_miners.provenance.recording import recordable, write_down
from atlas_miners.sequences import shared_start
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

_MAX_PROPOSED_BYTES = 8_000_000


class Replacement(NamedTuple):
    """Text that a tool is asked to put in a file. With no `old`, it is the whole file."""

    old: bytes
    new: bytes
    everywhere: bool = False


class _Proposal(NamedTuple):
    content: bytes
    above: int
    below: int
    """How many lines at each end of the file it leaves alone."""


def before_file_tool(repo: Repo, call: Call, path: str, asked: Sequence[Replacement]) -> None:
    """Note the file as it is, and the lines that the agent means to write."""
    content = read_file(repo.root / path)
    if content is None or (proposal := _propose(content, asked)) is None:
        return
    if not recordable(repo, [path]):
        return
    head, committed = read_committed(repo, path)
    before = marks_of(content)
    note = {
        "path": path,
        "head": head,
        "before": before,
        # This event has the most to do, and what git holds can wait for the next.
        "text": None
        if content and content == committed
        else keep_text(repo, call.author, path, content),
        "undone": list(lost_marks(marks_of(committed), before)),
        "proposed": marks_of(proposal.content),
        "offered": marks_of(b"\n".join(each.new for each in asked)),
        "left_alone": [proposal.above, proposal.below],
    }
    keep_note(repo, call, note)


def after_file_tool(repo: Repo, call: Call) -> None:
    """Record the new lines that the agent offered. Any other came from a person meanwhile."""
    if (note := take_note(repo, call)) is None:
        return
    path, before = note["path"], note["before"]
    content = read_file(repo.root / path)
    if content is None or (after := marks_of(content)) == before:
        return
    own = {*note["proposed"], *note["offered"]}
    if after != note["proposed"]:
        # Somebody else had a hand in it, or the tool matched more loosely than `_propose` does.
        own &= sole_places(after).keys() - set(before)
    # To put back what was committed is to undo, not to write.
    own.difference_update(note["undone"])
    added = _added_between(before, after, *note["left_alone"])
    written = {index for index in added if after[index] in own}
    if (was := note["text"]) is None:
        name = f"{note['head']}:{path}"
        was = keep_text(repo, call.author, path, read_blobs(repo, [name])[name] or b"")
    texts = {path: (was, keep_text(repo, call.author, path, content))}
    with open_ledger(repo) as ledger:
        write_down(ledger, call, note["head"], [Rewrite(path, before, after, written)], texts)


def _propose(content: bytes, asked: Sequence[Replacement]) -> _Proposal | None:
    content = content.replace(b"\r\n", b"\n")
    above = below = content.count(b"\n")
    for old, new, everywhere in asked:
        old = old.replace(b"\r\n", b"\n") or content
        count = content.count(old) if everywhere else 1
        if len(content) + count * len(new) > _MAX_PROPOSED_BYTES:
            return None
        above = min(above, content.count(b"\n", 0, max(content.find(old), 0)))
        rest = content.rpartition(old)[2] if old and old in content else b""
        below = min(below, len(split_lines(rest)[1:]))
        content = content.replace(old, new, count)
    return _Proposal(content, above, below)


def _added_between(before: list[Mark], after: list[Mark], above: int, below: int) -> set[int]:
    """The added lines. Knowing where the tool worked settles which of two equal lines is new."""
    if (
        shared_start(before, after) < above
        or shared_start(before[above:][::-1], after[above:][::-1]) < below
    ):
        above = below = 0
    was, now = (lines[above : len(lines) - below] for lines in (before, after))
    return {above + index for index in added_lines(was, now)}
