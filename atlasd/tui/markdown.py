"""A model's Markdown as lines. Nothing in it can hide: a link shows its address, HTML is text."""

from collections.abc import Iterator
from functools import lru_cache
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions
from rich.markdown import CodeBlock, Heading, Markdown
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from atlasd.text import printable
from atlasd.tui import look

_LAID_OUT_CHARACTERS = 20_000
"""A longer paragraph, list or listing is shown as it was written: to lay it out would stall."""

# An entity or an autolink could spell a control character, and a reference would not be drawn.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["entity", "autolink", "reference", "image"])
)
_OUTLINER = MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
_THEME = {
    **{f"markdown.h{level}": look.STRONG for level in range(1, 7)},
    **dict.fromkeys(["markdown.link_url", "markdown.table.border"], look.FAINT),
    **dict.fromkeys(["markdown.item.bullet", "markdown.item.number"], look.FAINT),
    "markdown.code": look.ACCENT,
    "markdown.code_block": "none",
    "markdown.link": "underline",
    "markdown.block_quote": "italic",
    "markdown.table.header": look.STRONG,
}
_CONSOLE = Console(theme=Theme(_THEME), markup=False, emoji=False, highlight=False)


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Padding]:
        code = Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)
        yield Padding(code, (0, 0, 0, 2))


class _Markdown(Markdown):
    elements: ClassVar = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, source: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(source)


def markdown_rows(source: str, width: int) -> list[Text]:
    """The rows of a reply. While it streams, only its last part is laid out again."""
    written = (source := printable(source).expandtabs(4)).split("\n")
    spans = (token.map for token in _OUTLINER.parse(source) if token.level == 0 and token.map)
    parts = ("\n".join(written[first:end]) for first, end in spans)
    return [row for part in parts for row in (Text(), *_rows(part, width))][1:]


@lru_cache(maxsize=512)
def _rows(part: str, width: int) -> list[Text]:
    if len(part) > _LAID_OUT_CHARACTERS:
        return look.wrapped(look.lines(part), width)
    drawn = _CONSOLE.render_lines(_Markdown(part), _CONSOLE.options.update_width(width), pad=False)
    rows = [Text.assemble(*((each.text, each.style or "") for each in row)) for row in drawn]
    filled = [number for number, row in enumerate(rows) if row.plain.strip()]
    return rows[filled[0] : filled[-1] + 1] if filled else []
