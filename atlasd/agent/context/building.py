"""Choosing what goes into the context of one request, within a budget of tokens."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import PurePosixPath

from atlas_miners.escaping import on_one_line
from atlas_miners.index import Index, query
from atlas_miners.repo_map import MIN_TOKENS, draw_map
from atlas_store.config import Config
from atlas_store.errors import AtlasError
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd.agent.context import surroundings
from atlasd.agent.context.excerpts import list_places, show_places
from atlasd.agent.context.instructions import find_instructions, share_out
from atlasd.agent.context.manifest import Manifest
from atlasd.agent.context.pieces import Kind, Piece, fitting, tokens_of
from atlasd.agent.context.places import Place, find_places
from atlasd.agent.context.summaries import Subject, Summarise, subject_at, summary_of
from atlasd.models.embedding import bind_embedder

_HEADINGS = {
    Kind.STATE: "## Working tree",
    Kind.MAP: "## Map",
    Kind.SUMMARY: "## Summaries, written by a model",
    Kind.EXCERPT: "## Code that may matter, as it is now",
    Kind.HIT: "## Other matches",
    Kind.COUPLED: "## Files that tend to change too",
    Kind.LANDMINE: "## Landmines: code that went wrong before, so keep what those fixes mended",
}
_SHARES = {
    Kind.INSTRUCTIONS: 0.4,
    Kind.STATE: 0.05,
    Kind.MAP: 0.25,
    Kind.SUMMARY: 0.12,
    Kind.EXCERPT: 0.55,
    Kind.HIT: 0.06,
    Kind.COUPLED: 0.06,
    Kind.LANDMINE: 0.1,
}
"""The most of the budget that each kind may take."""
_LEADING_PLACES, _LEADING_FILES = 3, 2


@dataclass(frozen=True)
class Context:
    """The text for the model, and the record of it."""

    text: str
    tokens: int
    manifest: Manifest
    notes: tuple[str, ...]
    """What made it less than it could be."""


@dataclass
class _Draft:
    """The pieces so far. What is added first is the last to be crowded out."""

    budget: int
    pieces: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def room(self, kind: Kind) -> int:
        left = self.budget - tokens_of(_written([*self.pieces, Piece(kind, "")]))
        return min(left, int(self.budget * _SHARES[kind]))

    def add(self, kind: Kind, gather: Callable[[], Iterable[Piece]]) -> None:
        """The agent can work without any one part, so a failure is only noted."""
        try:
            if self.room(kind) > 0:
                self.pieces += fitting(gather(), self.room(kind))
        except AtlasError as error:
            self.notes.append(f"The context lacks its {kind} part. {error.cause} {error.fix}")


def build_context(
    repo: Repo,
    config: Config,
    request: str,
    tokens: int | None = None,
    progress: Progress = silent,
    summarise: Summarise | None = None,
) -> Context:
    """What the store knows that bears on a request, in at most `tokens`."""
    draft = _Draft(config["context"]["tokens"] if tokens is None else tokens)

    def gather(index: Index) -> None:
        draft.pieces.clear()  # A damaged index is rebuilt, and this is called again.
        places = find_places(index, request, bind_embedder(config, patient=False))
        _add_warnings(draft, repo, config, places, progress)
        _add_code(draft, index, places, summarise)

    try:
        if draft.budget:
            query(repo, config, gather, progress)
    except AtlasError as error:
        draft.notes.append(f"The context lacks the index. {error.cause} {error.fix}")
        draft.pieces = share_out(find_instructions(repo), draft.budget // 2)
    manifest, text = Manifest.of(_in_order(draft.pieces)), _written(draft.pieces)
    manifest.save(repo)
    return Context(text, tokens_of(text), manifest, tuple(draft.notes))


def _add_warnings(
    draft: _Draft, repo: Repo, config: Config, places: Sequence[Place], progress: Progress
) -> None:
    """What the agent would not find by reading the code."""
    leading = places[:_LEADING_PLACES]
    paths = list(dict.fromkeys(each.path for each in leading))
    draft.pieces += share_out(find_instructions(repo, paths), draft.room(Kind.INSTRUCTIONS))
    draft.add(Kind.STATE, lambda: surroundings.state(repo, config, paths))
    draft.add(Kind.LANDMINE, lambda: surroundings.landmines(repo, config, leading, progress))
    first = paths[:_LEADING_FILES]
    draft.add(Kind.COUPLED, lambda: surroundings.coupled(repo, config, first, progress))


def _add_code(
    draft: _Draft, index: Index, places: Sequence[Place], summarise: Summarise | None
) -> None:
    excerpts, rest = show_places(index, places, draft.room(Kind.EXCERPT))
    draft.pieces += excerpts
    draft.add(Kind.HIT, lambda: list_places(rest))
    draft.add(Kind.SUMMARY, lambda: _summaries(index, places, excerpts, summarise))
    # Centred on the request, it would repeat the matches. Beside them, it only gives bearings.
    if (room := draft.room(Kind.MAP) // (2 if places else 1)) >= MIN_TOKENS:
        drawn = draw_map(index, room)
        draft.add(Kind.MAP, lambda: [Piece(Kind.MAP, drawn.text)] if drawn.files else [])


def _summaries(
    index: Index, places: Sequence[Place], excerpts: Sequence[Piece], summarise: Summarise | None
) -> list[Piece]:
    """Of the leading symbols that are not shown whole, and of the first one's file and module."""

    def piece(subject: Subject) -> Piece | None:
        summary = summary_of(index.repo, subject, summarise)
        name = " ".join(filter(None, (subject.path, subject.symbol)))
        text = on_one_line(f"{name}: {summary}")
        return Piece(Kind.SUMMARY, text, subject.path) if summary else None

    if not places:
        return []
    whole = {(each.path, each.start_line, each.end_line) for each in excerpts}
    cut = [p for p in places[:_LEADING_PLACES] if (p.path, p.start_line, p.end_line) not in whole]
    first = places[0].path
    subjects = [subject_at(index, each.path, each.symbol) for each in cut if each.symbol]
    subjects += [subject_at(index, first), subject_at(index, str(PurePosixPath(first).parent))]
    worthwhile = [each for each in subjects if each.is_worth_summarising]
    with ThreadPoolExecutor() as pool:
        return [each for each in pool.map(piece, worthwhile) if each]


def _in_order(pieces: Iterable[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda each: list(Kind).index(each.kind))


def _written(pieces: Iterable[Piece]) -> str:
    sections = []
    for kind, group in groupby(_in_order(pieces), key=lambda each: each.kind):
        heading = [_HEADINGS[kind]] if kind in _HEADINGS else []
        sections.append("\n".join([*heading, *(each.text for each in group)]))
    return "\n\n".join(sections)
