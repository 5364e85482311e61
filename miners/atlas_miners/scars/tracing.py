"""Following the lines of functions from commit to commit. There is no I/O here.

Each content of a file has a list that says whose each line is. An edit gives the list of the
content before it. As contents are known by their ids, renames and branches need no care of their
own, and a function that moves is followed by its lines.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from atlas_miners.lines import indent
from atlas_miners.scars.edits import Edit, Line
from atlas_miners.scars.mining import Step
from atlas_miners.scars.sources import Function, Source


class _Mark(NamedTuple):
    function: Function
    is_head: bool = False
    changed_by: Step | None = None
    """The next commit that changed this line."""


_Marks = list[_Mark | None]


@dataclass
class Touch:
    """What one commit did to one function."""

    step: Step
    lines: int = 0
    """How many lines of code it removed and added."""
    is_birth: bool = False
    undone_by: set[Step] = field(default_factory=set)
    """The commits that next changed a line which this one wrote."""


class Tracer:
    """Knows the lines of some files' functions, and learns them for earlier contents."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._marks: dict[str, _Marks] = {}
        self._depths: dict[Function, int] = {}
        for source in sources:
            marks: _Marks = [None] * len(source.lines)
            # Inner functions come later, so a line is its innermost function's.
            for function in source.functions:
                start = function.start_line - 1
                marks[start : function.end_line] = [_Mark(function)] * len(function.lines)
                marks[start] = _Mark(function, is_head=True)
                self._depths[function] = indent(source.lines[start]) or 0
            self._marks.setdefault(source.blob, marks)

    def knows(self, blob: str) -> bool:
        """Whether a content descends from, or led to, one of the files."""
        return blob in self._marks

    def back(self, step: Step) -> dict[Function, Touch]:
        """Pass a commit on the way into the past, and tell which functions it changed."""
        after = [self._marks.get(edit.new_blob, []) for edit in step.edits]
        for edit in step.edits:
            self._marks.pop(edit.new_blob, None)
        return self._cross(step, step.edits, after)

    def forward(self, step: Step) -> dict[Function, Touch]:
        """Pass a commit on the way into the future. Any content may yet start another branch."""
        edits = [edit.reversed() for edit in step.edits]
        return self._cross(step, edits, [self._marks.get(edit.new_blob, []) for edit in edits])

    def _cross(
        self, step: Step, edits: Sequence[Edit], after: Sequence[_Marks]
    ) -> dict[Function, Touch]:
        touches: dict[Function, Touch] = {}
        if not any(after):
            return touches
        for edit, marks in zip(edits, after, strict=True):
            born = _note_added(step, edit, marks, touches)
            if step.is_merge:
                self._learn(edit.old_blob, self._before(step, edit, marks, after, born, {}))
        if step.is_merge:
            return {}
        born = {function for function, touch in touches.items() if touch.is_birth}
        for edit, marks in zip(edits, after, strict=True):
            self._learn(edit.old_blob, self._before(step, edit, marks, after, born, touches))
        return touches

    def _before(
        self,
        step: Step,
        edit: Edit,
        marks: _Marks,
        after: Sequence[_Marks],
        born: set[Function],
        touches: dict[Function, Touch],
    ) -> _Marks:
        old: _Marks = []
        passed = 0
        for (old_at, removed), (new_at, added) in zip(edit.removed, edit.added, strict=True):
            old += marks[passed:new_at]
            old += [None] * (old_at - len(old))
            passed = new_at + len(added)
            for line in removed:
                mark = self._mark_of(line, old[-1] if old else None, after)
                if mark and line[1] and not step.is_merge:
                    touches.setdefault(mark.function, Touch(step)).lines += 1
                    mark = _Mark(mark.function, mark.is_head, step)
                old.append(mark)
        old += marks[passed:]
        # A diff matches a new function's brackets and blank lines with those of other code.
        return [None if mark and mark.function in born else mark for mark in old] if born else old

    def _mark_of(self, line: Line, above: _Mark | None, after: Sequence[_Marks]) -> _Mark | None:
        """A removed line is whose it became. One that is gone is whose body it was in."""
        depth, _, edit, index = line
        if edit is not None and index < len(after[edit]) and (mark := after[edit][index]):
            if mark.is_head:
                self._depths[mark.function] = depth or 0
            return mark
        if edit is None and above and (depth is None or depth > self._depths[above.function]):
            return _Mark(above.function)
        return None

    def _learn(self, blob: str, marks: _Marks) -> None:
        if known := self._marks.get(blob):
            marks = [
                new if not old or (new and new.changed_by) else old
                for old, new in zip_longest(known, marks)
            ]
        if blob.strip("0") and any(marks):
            self._marks[blob] = marks


def _note_added(
    step: Step, edit: Edit, marks: _Marks, touches: dict[Function, Touch]
) -> set[Function]:
    """Count the lines that an edit wrote, and return the functions that it created."""
    fresh: Counter[Function] = Counter()
    headed = set()
    for start, added in edit.added:
        for (_, changed, partner, _), mark in zip(
            added, marks[start : start + len(added)], strict=False
        ):
            if not mark:
                continue
            fresh[mark.function] += partner is None
            if changed:
                touch = touches.setdefault(mark.function, Touch(step))
                touch.lines += 1
                if mark.changed_by:
                    touch.undone_by.add(mark.changed_by)
                if mark.is_head:
                    headed.add(mark.function)
    sizes = Counter(mark.function for mark in marks if mark) if headed else Counter()
    born = {function for function in headed if 2 * fresh[function] > sizes[function]}
    for function in born:
        touches[function].is_birth = True
    return born
