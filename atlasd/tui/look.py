"""Text as the app draws it, in the terminal's own colours. The words never need the colour."""

import re
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from atlas_store.errors import AtlasError
from atlasd.text import printable

ACCENT, GOOD, BAD, WARN = "cyan", "bold green", "bold red", "bold yellow"
STRONG, FAINT = "bold", "dim"
STYLES = {"good": GOOD, "bad": BAD, "warn": WARN, "strong": STRONG, "faint": FAINT}
"""By the names that the commands give them."""

Part = str | tuple[str, str] | Text
"""Words, perhaps with a style."""

CONSOLE = Console(markup=False, emoji=False, highlight=False)
"""It measures and lays out, and never prints."""

_DIFF_STYLES = {"+": "green", "-": "red", "@": FAINT, "\\": FAINT}
_DIFF_HEADER = re.compile(r"^diff --git .*\n(?:index .*\n)?", re.MULTILINE)
_LEAD = re.compile(r"[+-]? *(?:\S.{0,20}? {2,})?")
"""A diff's sign, an indent, and a label that two spaces set apart."""


def line(*parts: Part) -> Text:
    """One line, in which control characters and line breaks are spelled out."""
    made = Text()
    for part in parts:
        if isinstance(part, Text):
            made.append_text(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            made.append(printable(words).replace("\n", "\\n").expandtabs(4), style)
    return made


def lines(text: str, style: str = "") -> list[Text]:
    """The lines of a text, without empty ones at its end."""
    shown = printable(text).rstrip("\n").expandtabs(4)
    return [Text(each, style) for each in shown.split("\n")] if shown else []


def diff_lines(patch: str) -> list[Text]:
    """The lines of a patch, each in the colour of its sign."""
    shown = lines(_DIFF_HEADER.sub("", patch))
    for each in shown:
        each.style = _DIFF_STYLES.get(each.plain[:1], "")
    # A removed line may begin with "-- ", so a file's names are known by what follows them.
    for old, new, hunk in zip(shown, shown[1:], shown[2:], strict=False):
        if (old.plain[:4], new.plain[:4], hunk.plain[:2]) == ("--- ", "+++ ", "@@"):
            old.style = new.style = FAINT
    return shown


def diff_size(patch: Iterable[Text]) -> Text:
    """`+3 -1`, of what `diff_lines` gave."""
    styles = [row.style for row in patch]
    return line((f"+{styles.count('green')}", "green"), " ", (f"-{styles.count('red')}", "red"))


def command_lines(printed: str) -> list[Text]:
    """What an `atlas` command printed in colour. It has spelled out every other escape itself."""
    return [_coloured(each) for each in printed.split("\n")]


def _coloured(printed: str) -> Text:
    made = Text.from_ansi("\x1b".join(map(printable, printed.split("\x1b"))))
    made.expand_tabs(4)
    return made


def error_lines(error: AtlasError) -> list[Text]:
    """The cause, then the fix."""
    return [*lines(error.cause, BAD), *lines(error.fix)]


def keys(*pairs: tuple[str, str]) -> Text:
    """Keys, each with what it does."""
    return Text("  ").join(line(key, (f" {effect}", FAINT)) for key, effect in pairs)


def wrapped(texts: Iterable[Text], width: int) -> list[Text]:
    """Lines no wider than `width`. The rest of a long line is set in, to pass for no other."""
    rows = []
    for text in texts:
        if text.cell_len <= width:
            rows.append(text)
            continue
        lead = _LEAD.match(text.plain)
        hang = min(lead.end() if lead else 0, width // 2)
        for number, rest in enumerate(text[hang:].wrap(CONSOLE, max(width - hang, 1))):
            rows.append(Text.assemble(" " * hang if number else text[:hang], rest))
    return rows


def fitted(text: Text, width: int) -> Text:
    """A line of exactly this width."""
    cut = text.copy()
    cut.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return cut


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with something at each end. The left gives way."""
    return Text.assemble(fitted(left, width - right.cell_len - 2), "  ", right)
