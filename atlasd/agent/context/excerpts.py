"""Showing places: the best with their source, and the rest on one line each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from atlas_miners.escaping import on_one_line
from atlas_miners.index import Index
from atlas_miners.outline import outline
from atlas_miners.sources import source_of
from atlasd.agent.context.pieces import Kind, Piece, first_lines, tokens_of
from atlasd.agent.context.places import Place

_FOUND_SHOWN = 4
"""Of a search's hits. Those further down are seldom what is wanted."""
_LONG_LINES = 80
_MIN_TOKENS = 120
_FRAME_TOKENS = 60
_NAMED_SHARE, _FOUND_SHARE = 0.6, 0.45
"""The most that one excerpt takes of what is left."""


def show_places(
    index: Index, places: Sequence[Place], tokens: int
) -> tuple[list[Piece], list[Place]]:
    """Excerpts within a budget, and the places that they leave out."""
    pieces: list[Piece] = []
    shown: list[Place] = []
    rest = []
    for place in places:
        # A class is found for the sake of its method, which is then the better thing to show.
        if any(each.holds(place) or (place.holds(each) and not place.is_named) for each in shown):
            continue
        room = int(tokens * (_NAMED_SHARE if place.is_named else _FOUND_SHARE))
        is_wanted = place.is_named or sum(not each.is_named for each in shown) < _FOUND_SHOWN
        piece = _excerpt(index, place, room) if is_wanted and room >= _MIN_TOKENS else None
        if piece is None or piece.tokens > tokens:
            rest.append(place)
            continue
        pieces.append(piece)
        tokens -= piece.tokens
        if piece.start_line and piece.end_line:
            shown.append(replace(place, start_line=piece.start_line, end_line=piece.end_line))
    return pieces, rest


def list_places(places: Sequence[Place]) -> Iterator[Piece]:
    """A line for each."""
    for each in places:
        is_long = each.line and each.end_line - each.start_line > _LONG_LINES
        text = _label(each) + (f", at line {each.line}" if is_long else "")
        yield Piece(Kind.HIT, text, each.path, each.start_line, each.end_line)


def _label(place: Place) -> str:
    label = f"{place.path}:{place.start_line}-{place.end_line} {place.symbol or ''}"
    return on_one_line(label.rstrip())


def _excerpt(index: Index, place: Place, tokens: int) -> Piece | None:
    """Lines carry no numbers, so that they can be copied into an edit as they are."""
    lines = source_of(index, place.path).decode(errors="replace").removesuffix("\n").split("\n")
    end, room = min(place.end_line, len(lines)), tokens - _FRAME_TOKENS
    first, last = place.start_line, end
    if tokens_of("\n".join(lines[first - 1 : last])) > room:
        if place.line is None and (members := _members(index, place, room)):
            return members
        first, last = _window(lines, place.start_line, end, place.line or first, room)
    if last < first:
        return None
    part = "" if (first, last) == (place.start_line, end) else f" (lines {first}-{last} of it)"
    body = "\n".join(lines[first - 1 : last])
    fence = "````" if "```" in body else "```"
    text = f"{_label(place)}{part}\n{fence}\n{body}\n{fence}"
    return Piece(Kind.EXCERPT, text, place.path, first, last)


def _window(lines: Sequence[str], start: int, end: int, line: int, tokens: int) -> tuple[int, int]:
    """The lines around one that fit, with more after it than before."""
    below = tokens_of("\n".join(lines[line - 1 : end]))
    above = "\n".join(reversed(lines[start - 1 : line - 1]))
    first = max(line - len(first_lines(above, max(tokens // 3, tokens - below))), start)
    return first, first + len(first_lines("\n".join(lines[first - 1 : end]), tokens)) - 1


def _members(index: Index, place: Place, tokens: int) -> Piece | None:
    """A long file or class is better told by what it defines than by its first lines."""
    inside = [
        each
        for each in outline(index, place.path).symbols
        if place.start_line <= each.start_line <= place.end_line
    ]
    if not place.is_file and (not inside or inside[0].kind in ("function", "method")):
        return None
    listed = [f"{' ' * each.depth}{each.start_line} {each.signature}" for each in inside]
    if tokens_of("\n".join(listed)) > tokens:
        listed = [f"{each.start_line} {each.symbol.rpartition('.')[2]}" for each in inside]
    kept = first_lines("\n".join(listed), tokens)
    if len(inside) < 2 or not kept:
        return None
    more = [f"and {len(listed) - len(kept)} more"] * (len(kept) < len(listed))
    text = "\n".join([f"{_label(place)} is long. It defines, by line:", *kept, *more])
    return Piece(Kind.EXCERPT, text, place.path)
