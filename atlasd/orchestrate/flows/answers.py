"""Reading requirements, a plan and a verdict out of a model's Markdown, however it is dressed."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

from atlasd.orchestrate.flows.flow import Feature, Requirement

MAX_QUESTIONS = 5
MAX_REQUIREMENTS = 50
MAX_FEATURES = 20

_I = re.IGNORECASE
_SECTION = re.compile(r"\W*(?:[\w-]+ ){0,2}(question|requirement|assumption)s?\W*", _I)
_ITEM = re.compile(r"(?:[-*+•]|[QA]?\d+[.):])\s+(.*)")
_NUMBERED = r"\W*(?:\d+\W+)?(?:{})[ -]?(\d{{1,3}})\s*(?:[^\w\s,]+\s*|$)(.*)"
_REQUIREMENT = re.compile(_NUMBERED.format("R|REQ|requirement"), _I)
_FEATURE = re.compile(_NUMBERED.format("F|feature"), _I)
_KEYS = r"covers|requirements?|after|depends[ _]on|dependencies|agent"
_FIELD = re.compile(rf"\b({_KEYS})\s*[:=][ \t]*((?:(?!\b(?:{_KEYS})\s*[:=])[^\n;|])*)", _I)
_NAME_ON_ITS_OWN = re.compile(r"\n[ \t]*[-*][ \t]*([RF]\d+)[ \t]*(?=\n|\Z)", _I)
_NUMBERS = re.compile(r"\b[RF]?(\d{1,3})\b(?:\s*(?:-|\u2013|\.\.|to)\s*[RF]?(\d{1,3})\b)?", _I)
_EMPTY = re.compile(r"[ .]*(?:none|n/a)?[ .]*", _I)
_NOTHING = re.compile(r"\W*(?:(?:none|nothing|no|n/a|null)\b.*)?", _I)
_VERDICT = re.compile(r"^\W*(?:(?:final |my |overall )?verdict(?: is)?\W+(.*))", _I | re.MULTILINE)
_PASS = re.compile(r"(?:pass(?:ed|es)?|approved?)\b", _I)
_FAIL = re.compile(r"(?:fail(?:ed|s)?|reject(?:ed)?|changes requested|request changes)\b", _I)
_HEDGE = re.compile(r"\b(?:if|but|once|after|unless|when|or|provided|not|pending)\b|[/|?]", _I)


class UnreadableError(Exception):
    """An answer lacks what was asked for. The argument says what."""


@dataclass(frozen=True)
class Discovery:
    """Requirements, or else the questions on which they wait."""

    questions: list[str]
    requirements: list[Requirement]
    assumptions: list[str]


@dataclass(frozen=True)
class Plan:
    """Features in an order that can be built, and what had to be left out to get one."""

    features: list[Feature]
    mended: list[str]


def read_discovery(answer: str, *, may_ask: bool) -> Discovery:
    """Questions that nobody will hear are kept as assumptions."""
    items = [each for each in _items(_plain(answer)) if not _EMPTY.fullmatch(each[1])]
    questions = [text for section, text in items if section == "question"]
    requirements = _requirements(items)
    if not requirements and not questions:
        questions = [line.strip() for line in answer.splitlines() if line.rstrip().endswith("?")]
    if may_ask and questions:
        return Discovery(questions[:MAX_QUESTIONS], [], [])
    if not 0 < len(requirements) <= MAX_REQUIREMENTS:
        raise UnreadableError(f"it must list 1 to {MAX_REQUIREMENTS} requirements, as `R1. ...`")
    assumptions = [text for section, text in items if section == "assumption"]
    return Discovery([], requirements, [*assumptions, *(f"Open: {each}" for each in questions)])


def read_plan(answer: str, requirements: Collection[str], developers: Collection[str]) -> Plan:
    """Names that mean nothing are dropped, and a cycle is cut at its first feature."""
    text = _NAME_ON_ITS_OWN.sub(r" \1", _plain(answer))
    blocks = _blocks(text)
    if not blocks and _FIELD.search(text):
        blocks = _blocks(re.sub(r"(?m)^#* ?(?=\d+[.)] )", "F", text))
    if not 0 < len(blocks) <= MAX_FEATURES:
        raise UnreadableError(f"it must list 1 to {MAX_FEATURES} features, as `F1. Title`")
    written = [_feature(name, block, requirements) for name, block in blocks.items()]
    by_title = {each.title.casefold(): each.id for each in written}
    features, mended = [], []
    for each in written:
        named = [by_title.get(name.casefold(), name) for name in each.after]
        unknown = [name for name in named if name not in blocks]
        unknown += [name for name in each.covers if name not in requirements]
        mended += [f"{each.id} names {name}, which does not exist" for name in unknown]
        covers, after = ([n for n in names if n not in unknown] for names in (each.covers, named))
        agent = each.agent if each.agent in developers else None
        features.append(replace(each, covers=covers, after=after, agent=agent))
    mended += _cut_cycles(features)
    return Plan(_in_order(features), mended)


def read_verdict(answer: str) -> bool:
    """Whether a review passes. One that hedges, or says both, has no verdict."""
    lines = [line for line in _plain(answer).splitlines() if line.strip()]
    words = (line.strip(" .!#") for line in (*lines[:1], *lines[-1:]))
    said = _VERDICT.findall("\n".join(lines))
    said += [word for word in words if _PASS.fullmatch(word) or _FAIL.fullmatch(word)]
    passes = [each for each in said if _PASS.match(each)]
    if not passes and any(map(_FAIL.match, said)):
        return False
    if passes and passes == said and not any(map(_HEDGE.search, said)):
        return True
    raise UnreadableError("it must end with one line, `VERDICT: PASS` or `VERDICT: FAIL`")


def _plain(answer: str) -> str:
    """Without bold and code fences. `**` within code, as in `**kwargs`, stays."""
    lines = (line.rstrip() for line in answer.splitlines() if not line.lstrip().startswith("```"))
    return re.sub(r"(?<![`\w])\*\*(?=\S)([^*\n]+)\*\*", r"\1", "\n".join(lines))


def _requirements(items: Sequence[tuple[str, str]]) -> list[Requirement]:
    """With their own numbers, which other text may cite, unless one is missing or repeated."""
    found = {text: name for name, text in items if name == "requirement" or name[1:].isdigit()}
    if len(set(found.values()) - {"requirement"}) == len(found):
        return [Requirement(name, text) for text, name in found.items()]
    return [Requirement(f"R{number}", text) for number, text in enumerate(found, 1)]


def _items(text: str) -> Iterator[tuple[str, str]]:
    """Each item with its section, or with its id if it is numbered as a requirement."""
    section = ""
    for entry in re.split(r"\n(?![ \t]+(?!\W*R\d)\S)", text):
        first, _, rest = entry.partition("\n")
        first, more = first.strip(), " ".join(rest.split())
        if (numbered := _REQUIREMENT.fullmatch(first)) and section in ("", "requirement"):
            yield f"R{int(numbered[1])}", f"{numbered[2]} {more}".strip(" |")
        elif item := _ITEM.fullmatch(first):
            yield section, f"{item[1]} {more}".strip()
        elif heading := _SECTION.fullmatch(first):
            section = heading[1].lower()
            indented = (line.strip() for line in rest.split("\n"))
            yield from ((section, each[1]) for each in map(_ITEM.fullmatch, indented) if each)
        elif first.startswith("#"):
            section = ""
        elif section == "assumption" or (section == "question" and first.endswith("?")):
            yield section, f"{first} {more}".strip()


def _blocks(text: str) -> dict[str, list[str]]:
    """The lines of each feature, by its id."""
    blocks: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text.split("\n"):
        if (found := _FEATURE.fullmatch(line)) and f"F{int(found[1])}" not in blocks:
            lines = blocks[f"F{int(found[1])}"] = [found[2]]
        else:
            lines.append(line)
    return blocks


def _feature(name: str, lines: Sequence[str], requirements: Collection[str]) -> Feature:
    covers: list[str] = []
    after: list[str] = []
    agent = None
    for key, written in _FIELD.findall("\n".join(lines)):
        value = written.strip(" .,()[]`")
        if key.lower() == "agent":
            agent = value.lower()
        elif key.lower().startswith(("covers", "requirement")):
            covers += requirements if value.lower() == "all" else _ids("R", value)
        elif not _NOTHING.fullmatch(value):
            after += _ids("F", value) or [each.strip() for each in value.split(",")]
    said = [line for line in (_FIELD.sub("", each) for each in lines) if re.search(r"\w", line)]
    title = said[0].strip(" ;|(-") if said else name
    covers, after = list(dict.fromkeys(covers)), list(dict.fromkeys(after))
    return Feature(name, title, covers, after, agent, "\n".join(said[1:]).strip())


def _ids(letter: str, value: str) -> list[str]:
    spans = ((int(low), int(high or low)) for low, high in _NUMBERS.findall(value))
    return [f"{letter}{number}" for low, high in spans for number in range(low, high + 1)]


def _cut_cycles(features: Sequence[Feature]) -> Iterator[str]:
    while True:
        try:
            TopologicalSorter({each.id: each.after for each in features}).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1]
        else:
            return
        # Each name in the cycle comes straight before one that waits for it.
        first = next(each for each in features if each.id in cycle)
        first.after.remove(awaited := cycle[cycle.index(first.id, 1) - 1])
        yield f"{first.id} cannot come after {awaited}: that is a cycle"


def _in_order(features: Sequence[Feature]) -> list[Feature]:
    """As written, but for each waiting until those that it needs have come."""
    placed: dict[str, Feature] = {}
    while waiting := [each for each in features if each.id not in placed]:
        ready = next(each for each in waiting if placed.keys() >= set(each.after))
        placed[ready.id] = ready
    return list(placed.values())
