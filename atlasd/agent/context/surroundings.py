"""What history and the working tree add to the code: state, coupled files and landmines."""

from collections.abc import Iterator, Sequence
from textwrap import shorten

from atlas_miners.escaping import on_one_line
from atlas_miners.scars.at_hand import landmines_in
from atlas_miners.scars.current import refresh_landmines
from atlas_miners.scars.landmine import ALARMING, Landmine
from atlas_miners.scars.landmine import Kind as ScarKind
from atlas_miners.scars.stored import last_mined
from atlas_store import git
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlas_store.words import a_few
from atlas_verify.projects import load_projects
from atlasd.agent.context.pieces import Kind, Piece
from atlasd.agent.context.places import Place
from atlasd.edits.disk import version_at
from atlasd.scars_text import summary

_CHANGED_SHOWN, _PROJECTS_SHOWN, _RELATIVES, _LANDMINES, _SCARS = 10, 3, 4, 4, 2
_LIKELY = 0.1
"""The least chance that a file changes with another for it to be worth a line."""
_SUBJECT_CHARACTERS = 100


def state(repo: Repo, config: Config, paths: Sequence[str]) -> Iterator[Piece]:
    """What an agent's first commands would otherwise ask."""
    projects = load_projects(repo, config)
    near = [each for each in projects if any(map(each.holds, [*paths, "."]))] or projects
    for project in near[:_PROJECTS_SHOWN]:
        if commands := "; ".join(f"{name}: `{text}`" for name, text in project.commands.items()):
            where = "" if project.path == "." else f" in {project.path}/"
            yield Piece(Kind.STATE, on_one_line(f"Commands{where}: {commands}"))
    status = repo.git("status", "--porcelain", "-z", "--no-renames")
    changed = [row[3:] for row in git.fields(status) if not row[3:].startswith(PROJECT_FOLDER)]
    if changed:
        yield Piece(Kind.STATE, on_one_line(f"Uncommitted: {a_few(changed, _CHANGED_SHOWN)}"))


def coupled(
    repo: Repo, config: Config, paths: Sequence[str], progress: Progress
) -> Iterator[Piece]:
    """The files that tend to change with these, each with its first reason."""
    from atlas_miners.coupling import find_related  # It loads numpy.

    told: set[str] = set()
    for path in paths:
        told.add(path)
        relatives = find_related(repo, config, path, _RELATIVES, progress).results
        if new := [each for each in relatives if each.score >= _LIKELY and each.path not in told]:
            told.update(each.path for each in new)
            listed = ", ".join(f"{each.path} ({each.reasons[0].detail})" for each in new)
            yield Piece(Kind.COUPLED, on_one_line(f"With {path}: {listed}"), path)


def landmines(
    repo: Repo, config: Config, places: Sequence[Place], progress: Progress
) -> Iterator[Piece]:
    """Those in the places, and the alarming ones in the first one's file, or else anywhere."""

    def is_inside(each: Landmine) -> bool:
        return any(
            place.path == each.path
            and place.start_line <= each.end_line
            and each.start_line <= place.end_line
            for place in places
        )

    refresh_landmines(repo, config, progress)
    riskiest = (last_mined(repo) or {}).get("landmines", [])[: 2 * _LANDMINES]
    paths = {place.path for place in places} or {each["path"] for each in riskiest}
    versions = {path: version_at(repo.root, path) for path in paths}
    found = landmines_in(repo, {path: each.content for path, each in versions.items() if each})
    inside = [each for each in found if is_inside(each)]
    beside = [
        each
        for each in found
        if each.level >= ALARMING and each not in inside
        if not places or each.path == places[0].path
    ]
    for each in [*inside, *beside][:_LANDMINES]:
        text = _story(each, _SCARS if each in inside else 0)
        yield Piece(Kind.LANDMINE, text, each.path, each.start_line, each.end_line)


def _story(landmine: Landmine, scars: int) -> str:
    """The subjects of past fixes say what must not break again."""
    place = f"{landmine.path}:{landmine.start_line} {landmine.symbol}"
    fixes = [each for each in landmine.evidence if each.kind != ScarKind.BLAMED][:scars]
    lines = [f"{place} (level {landmine.level}): {summary(landmine)}"]
    lines += [f"  {each.commit[:8]} {shorten(each.subject, _SUBJECT_CHARACTERS)}" for each in fixes]
    return "\n".join(map(on_one_line, lines))
