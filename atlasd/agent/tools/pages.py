"""The text of an HTML page, with its headings, code and links."""

import re
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

_UNSEEN = {"script", "style", "svg", "template", "noscript", "nav"}
_BREAKS = {
    **dict.fromkeys(("br", "dd", "div", "dt", "tr", "section"), "\n"),
    **dict.fromkeys(("p", "blockquote", "table", "title"), "\n\n"),
    **{f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)},
    "li": "\n- ",
    "td": " | ",
    "th": " | ",
    "pre": "\n```\n",
}


def text_of(html: str, url: str) -> str:
    """Links are made absolute against `url`."""
    reader = _Reader(url)
    # The parser asserts on some malformed declarations. What it read until then is still of use.
    with suppress(AssertionError):
        reader.feed(html)
        reader.close()
    lines = (line.rstrip() for line in "".join(reader.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._url, self._link = url, ""
        self._unseen = self._code = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN
        self._code += tag == "pre"
        if not self._unseen:
            self.parts.append(_BREAKS.get(tag, ""))
        if tag == "a" and (target := dict(attrs).get("href")) and not target.startswith("#"):
            with suppress(ValueError):
                self._link = urljoin(self._url, target)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(self._unseen - (tag in _UNSEEN), 0)
        self._code = max(self._code - (tag == "pre"), 0)
        link, self._link = (self._link, "") if tag == "a" else ("", self._link)
        if not self._unseen:
            is_block = _BREAKS.get(tag, "").startswith("\n\n")
            self.parts.append(_BREAKS[tag] if tag == "pre" else "\n" * is_block)
            self.parts.append(f" <{link}>" if link and not self._code else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.parts.append(data if self._code else re.sub(r"\s+", " ", data))
