"""Finding the one place that an edit means. Only whitespace is forgiven, never other text."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from atlas_store.errors import UsageError
from atlasd.agent.tools.rewriting import split

_MAX_HINTED_LINES = 5000
_MAX_HINT_CHARACTERS = 200
_SHORT_FILE_CHARACTERS = 1500
_LINE_NUMBER = re.compile(r"\s*\d+\t")
_TAB_STOPS = (4, 2, 8)


def replaced(text: str, old: str, new: str, *, everywhere: bool = False) -> str:
    """`text` with `new` for `old`, which must stand at exactly one place unless `everywhere`."""
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old and text:
        raise UsageError("`old` is empty, so nothing was changed.", "Give the text to replace.")
    if (first := text.find(old)) < 0:
        return _replaced_loosely(text, old, new)
    if not everywhere and text.find(old, first + 1) >= 0:
        starts = [match.start() for match in re.finditer(f"(?={re.escape(old)})", text)]
        raise _ambiguous(len(starts), [text.count("\n", 0, start) for start in starts[:4]])
    return text.replace(old, new)


def _replaced_loosely(text: str, old: str, new: str) -> str:
    """Whole lines match if their words do, and if they are nested in the same way."""
    lines, wanted = split(text), split(old.strip("\n"))
    words, sought = [line.split() for line in lines], [line.split() for line in wanted]
    places = [
        at
        for at in (range(len(lines)) if any(sought) else ())
        if words[at] == sought[0] and words[at : at + len(sought)] == sought
    ]
    if len(places) > 1:
        raise _ambiguous(len(places), places)
    found = lines[places[0] : places[0] + len(sought)] if places else []
    if not (indents := _indents(wanted, found)):
        raise _absent(lines, wanted)
    as_in_file = {
        asked.rstrip("\n"): line.rstrip("\n") for asked, line in zip(wanted, found, strict=True)
    }
    # The blank lines around `old` were not matched, and so are not replaced either.
    above, below = len(old) - len(old.lstrip("\n")), len(old) - len(old.rstrip("\n"))
    kept = re.sub(rf"\A\n{{0,{above}}}|\n{{0,{below}}}\Z", "", new)
    body = "\n".join(as_in_file.get(line) or _indented(line, indents) for line in kept.split("\n"))
    end = "\n" if new and found[-1].endswith("\n") else ""
    return "".join([*lines[: places[0]], body + end, *lines[places[0] + len(found) :]])


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indents(wanted: Sequence[str], found: Sequence[str]) -> dict[str, str]:
    """The file's indentation for each of the model's. Empty if they do not nest alike."""
    pairs = {(_indent(a), _indent(b)) for a, b in zip(wanted, found, strict=False) if a.strip()}
    depths = sorted((len(asked), len(real)) for asked, real in pairs)
    is_alike = all(list(side) == sorted(set(side)) for side in zip(*depths, strict=True))
    return dict(pairs) if is_alike else {}


def _indented(line: str, indents: Mapping[str, str]) -> str:
    """A new line, moved as the matched line of the nearest depth was."""
    own = _indent(line)
    if not line.strip() or own in indents:
        return indents[own] + line.lstrip(" \t") if line.strip() else ""
    asked = min(indents, key=lambda each: abs(len(each) - len(own)))
    real, more = indents[asked], len(own) - len(asked)
    file_has_tabs, model_has_tabs = "\t" in "".join(indents.values()), "\t" in own + asked
    if file_has_tabs and not model_has_tabs:
        more //= next((stop for stop in _TAB_STOPS if more % stop == 0), 1)
    elif model_has_tabs and not file_has_tabs:
        more *= len(real) // len(asked) if asked and real else _TAB_STOPS[0]
    return ("\t" if file_has_tabs else " ") * (len(real) + more) + line.lstrip(" \t")


def _ambiguous(count: int, indexes: Sequence[int]) -> UsageError:
    where = ", ".join(str(index + 1) for index in indexes[:4]) + (", ..." if count > 4 else "")
    return UsageError(
        f"`old` is not unique: it matches {count:,} places (lines {where}). Nothing was changed.",
        "Give more of the lines around it, or set `all` to replace every exact match.",
    )


def _absent(lines: Sequence[str], wanted: Sequence[str]) -> UsageError:
    fix = "Read the file, and copy the text with its indentation."
    if len(text := "".join(lines)) <= _SHORT_FILE_CHARACTERS:
        # A small model does not read when it is told to, and invents `old` again.
        fix = f"Copy it from the file, which holds just this:\n{text}"
    stripped = [line.strip()[:_MAX_HINT_CHARACTERS] for line in lines[:_MAX_HINTED_LINES]]
    asked = [line.strip()[:_MAX_HINT_CHARACTERS] for line in wanted]
    strays = [line for line in asked if line and line not in stripped]
    if wanted and all(map(_LINE_NUMBER.match, wanted)):
        fix = "Leave out the line numbers that `read` shows."
    elif strays and (near := get_close_matches(strays[0], stripped, 1)):
        fix = f"For `{strays[0]}`, line {stripped.index(near[0]) + 1} has `{near[0]}`. {fix}"
    return UsageError("`old` was not found, so nothing was changed.", fix)
