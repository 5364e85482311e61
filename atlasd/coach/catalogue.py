"""Every tip that the Coach can give, each with its detector.

A detector returns its evidence, or None. Evidence holds figures and places, and none of the user's
words, so that `atlas forget` has nothing to take from it.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from atlas_miners.syntax.languages import language_of
from atlas_store.words import a_few, counted
from atlasd.coach.sessions import Session
from atlasd.models.usage import dollars

REPEATS = 3
CORRECTIONS = 3
TRIVIAL_LINES = 10
_SHORT_WORDS = 25
_CRITERION = re.compile(
    r"\b(?:tests?|pytest|pass(?:es|ing)?|should|must|until|so that|expect\w*|returns?|raises?"
    r"|prints?|done when|instead of|exits?|verify|acceptance|at (?:most|least)|under \d+)\b|==|->",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"\b(?:better|improve|nicer|cleaner|clean ?up|tidy|polish|optimi[sz]e|faster|refactor"
    r"|make it work|fix (?:it|this|things|stuff|everything|the bugs?))\b",
    re.IGNORECASE,
)
_TRIVIAL = re.compile(
    r"\b(?:typos?|spelling|rename|bump|reformat|whitespace|comment|docstring|unused import)\b", re.I
)
_STRONG = re.compile(r"opus|-pro\b|\bo[13]\b(?!-mini)", re.IGNORECASE)
_CORRECTION = re.compile(
    r"^(?:no|nope|wrong)\b|\b(?:still|try again|not what i|(?:did|does)(?: not|n't) work"
    r"|undo that|revert that)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Kind:
    """A habit, and what to do instead."""

    name: str
    habit: str
    advice: str
    detect: Callable[[Session], str | None]


def _going_in_circles(session: Session) -> str | None:
    if any(run.stop == "repetition" for run in session.runs):
        return "The agent was stopped for making the same calls again and again."
    corrections = sum(bool(_CORRECTION.search(each)) for each in session.requests[1:])
    if corrections < CORRECTIONS:
        return None
    return f"{corrections} of your {len(session.requests)} requests corrected the answer before."


def _no_definition_of_done(session: Session) -> str | None:
    if not (session.paths and session.requests):
        return None
    first, later = session.requests[0], session.requests[1:]
    words = len(first.split())
    if _CRITERION.search(first) or _TRIVIAL.search(first) or words > _SHORT_WORDS:
        return None
    if not _VAGUE.search(first) and not any(map(_CORRECTION.search, later)):
        return None
    return (
        f"The first request, of {counted(words, 'word')}, named no test or expected result. "
        f"{counted(len(session.paths), 'file')} changed in {counted(1 + len(later), 'request')}."
    )


def _repeated_edit(session: Session) -> str | None:
    if not session.exemplars:
        return None
    from atlas_miners.codemods.learning import whole_edits
    from atlas_miners.codemods.shapes import changed_words, edits_of

    places: dict[str, dict[str, None]] = defaultdict(dict)
    for exemplar in session.exemplars:
        for edit in whole_edits(edits_of(session.repo, exemplar)):
            brought, taken = changed_words(edit)
            if brought or taken:
                places[f"{edit.shape} {brought or taken}"][edit.place] = None
    most = max(([*each] for each in places.values()), key=len, default=list[str]())
    if len(most) < REPEATS:
        return None
    return f"One edit was made {len(most)} times: {a_few(most)}."


def _strong_model_for_trivia(session: Session) -> str | None:
    strong = [model for model in session.models if _STRONG.search(model)]
    if not strong and {"planner", "strong"}.intersection(session.roles):
        strong = list(session.models)
    if not (strong and session.requests and all(map(_TRIVIAL.search, session.requests))):
        return None
    if (lines := session.changed_lines) is None or lines > TRIVIAL_LINES:
        return None
    cost = f", for {dollars(session.usd)}" if session.usd else ""
    return f"{strong[0]} added or removed {counted(lines, 'line')} in {a_few(session.paths)}{cost}."


def _unverified_change(session: Session) -> str | None:
    changing = [run for run in session.runs if run.files]
    if not changing or changing[-1].status != "done" or not any(map(language_of, session.paths)):
        return None
    why = {None: "verification was off", "unchecked": "its tests could not be run"}
    if (last := changing[-1]).verdict not in why:
        return None
    return f"The last run changed {counted(last.files, 'file')}, and {why[last.verdict]}."


CATALOGUE = {
    kind.name: kind
    for kind in (
        Kind(
            "going-in-circles",
            "A session went round in circles",
            "Start afresh, with what you have learned in the first request: failed tries stay in "
            "the context and mislead. `atlas session rewind` takes Atlas's agent back to a step.",
            _going_in_circles,
        ),
        Kind(
            "no-definition-of-done",
            "A task had no definition of done",
            "Name the test that must pass or the result that you expect, so that the agent can "
            "check its own work.",
            _no_definition_of_done,
        ),
        Kind(
            "repeated-edit",
            "A repeated edit could be a codemod",
            "`atlas compile --from-worktree` or `--from-commit REV` turns it into a rule, which "
            "`atlas do` runs with no model.",
            _repeated_edit,
        ),
        Kind(
            "strong-model-for-trivia",
            "A strong model was spent on trivial work",
            "Give such a task to a cheaper model, as with `atlas run --role weak`.",
            _strong_model_for_trivia,
        ),
        Kind(
            "unverified-change",
            "A change to code was left unverified",
            "Run `atlas receipts` before you commit. `atlas doctor` says why tests cannot run.",
            _unverified_change,
        ),
    )
}
"""Of several that fit a session, the first is given."""
