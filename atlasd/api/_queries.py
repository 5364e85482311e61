"""The queries, through the functions that their commands call."""

from atlas_store.config import Base, Config, load_config
from atlas_store.config.keys import format_key
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted
from atlasd.api._answers import (
    Attribution,
    Caller,
    Found,
    Hit,
    Impact,
    Landmine,
    Relative,
    Reversal,
    Scar,
    Trust,
)
from atlasd.api._copying import copied
from atlasd.api._errors import translated


@translated()
def configured(
    repo: Repo, *sections: str, base: Base | None = None
) -> tuple[Config, tuple[str, ...]]:
    """The config, with a caveat if some of the sections wait for approval."""
    config = load_config(repo, base)
    waiting = [format_key(each.key) for each in config.withheld if each.key[0] in sections]
    caveat = f"Ignored {a_few(waiting)} from .atlas/, which `atlas approve` has not approved."
    return config, (caveat,) if waiting else ()


@translated()
def search(repo: Repo, text: str, limit: int) -> Found[Hit]:
    """As `atlas search`."""
    from atlasd.searching import find

    config, caveats = configured(repo, "index", "roles")
    found = find(repo, config, text, limit)
    hits = tuple(copied(Hit, each) for each in found.results)
    return Found(results=hits, caveats=(*caveats, *found.notes))


@translated()
def related(repo: Repo, path: str, limit: int) -> Found[Relative]:
    """As `atlas related`."""
    from atlas_miners.coupling import find_related

    config, caveats = configured(repo, "index")
    found = find_related(repo, config, path, limit)
    files = tuple(copied(Relative, each) for each in found.results)
    return Found(results=files, caveats=(*caveats, *found.notes))


@translated()
def impact(repo: Repo, target: str | None, base: str | None) -> Impact:
    """As `atlas impact`."""
    from atlas_miners.impact import DEFAULT_DEPTH, impact_of_change, impact_of_targets
    from atlas_miners.index import query
    from atlas_store.change import working_change

    config, caveats = configured(repo, "index")
    if target is None:
        change = working_change(repo, base)
        found = query(repo, config, lambda index: impact_of_change(index, change, DEFAULT_DEPTH))
    else:
        found = query(repo, config, lambda index: impact_of_targets(index, [target], DEFAULT_DEPTH))
    gaps = {
        f"Not followed: {a_few(found.not_followed)}.": found.not_followed,
        f"Not counted: {counted(found.omitted, 'distant call')} of a common name.": found.omitted,
        "Uses other than calls may be missing.": not found.complete,
    }
    callers = [copied(Caller, each) for each in found.callers]
    return copied(Impact, found, callers=callers, caveats=[*caveats, *filter(gaps.get, gaps)])


@translated()
def scars(repo: Repo, scope: str) -> Found[Landmine]:
    """As `atlas scars`."""
    from atlas_miners.scars.survey import survey

    config, caveats = configured(repo, "index")
    found = survey(repo, config, None)
    landmines = tuple(
        copied(Landmine, each, evidence=[copied(Scar, scar) for scar in each.evidence])
        for each in found.landmines
        if each.level and (scope == "." or f"{each.path}/".startswith(f"{scope}/"))
    )
    return Found(results=landmines, caveats=(*caveats, *found.caveats))


@translated()
def sentinel(repo: Repo, revision: str | None) -> Found[Reversal]:
    """As `atlas sentinel`: to find nothing where it could not look is an error."""
    from atlas_miners.sentinel import Subject, watch

    config, caveats = configured(repo, "sentinel")
    subject = Subject.staged(repo) if revision is None else Subject.committed(repo, revision)
    seen = watch(subject, config["sentinel"]["days"])
    if seen.blind_spot and not seen.findings:
        raise seen.blind_spot
    found = (
        copied(Reversal, f, reverses=f.shipped.id, author=f.shipped.name) for f in seen.findings
    )
    return Found(results=tuple(found), caveats=(*caveats, *seen.caveats))


@translated()
def why(repo: Repo, target: str) -> Found[Attribution]:
    """As `atlas why`."""
    from atlas_miners.provenance.why import explain
    from atlas_receipts.sharing.signers import trusted_signers

    found = explain(repo, target, None, trusted_signers(repo))
    names = ("agent", "model", "fingerprint", "session")
    lines = tuple(
        copied(
            Attribution,
            line,
            line=line.number,
            commit=line.commit and line.commit.id,
            evidence=line.grade,
            **{name: getattr(line.author, name, None) or None for name in names},
        )
        for line in found.lines
    )
    return Found(results=lines, caveats=tuple(found.remarks.values()))


@translated()
def trust(repo: Repo, path: str) -> Trust:
    """As `atlas trust explain`."""
    from atlas_receipts.trust.explanation import explain
    from atlas_receipts.trust.ladder import evaluate_trust

    config, caveats = configured(repo, "trust")
    ladder = evaluate_trust(repo, config)
    return copied(Trust, explain(ladder, path), caveats=(*caveats, *ladder.caveats))
