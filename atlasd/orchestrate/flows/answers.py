"""Reading requirements, a plan and a verdict out of a model's Markdown, however it is dressed."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from textwrap import indent

from atlasd.orchestrate.flows.flow import Feature, Requirement

MAX_QUESTIONS = 5
MAX_REQUIREMENTS = 50
MAX_FEATURES = 20

_I = re.IGNORECASE
_THOUGHTS = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.DOTALL)
_CODE = re.compile(r"(?ms)^[ \t]*```(?!markdown|md|text|plain)\w+[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_SECTION = re.compile(
    r"[^\w-]*(?:[\w-]+ ){0,2}(question|requirement|assumption)(?:s?\W*|s:\s*(\w.*))", _I
)
_ITEM = re.compile(r"(?:[-*+•]|[QA]?\d+[.):])\s+(.*)")
_AFTER_NUMBER = r"(?:\s*[^\w\s,`\"']+\s*| (?=(?-i:[A-Z`]))|$)(.*)"
_NUMBERED = r"\W*(?:\d+\W+)?(?:{})[ -]?(\d{{1,3}})(?!\.\d)" + _AFTER_NUMBER
_REQUIREMENT = re.compile(_NUMBERED.format("R|REQ|requirement"), _I)
_FEATURE = re.compile(_NUMBERED.format("F|feature"), _I)
_FIELDS = {"covers": "covers|requirements?", "after": "after|depends[ _]on|dependencies"}
_KEYS = "|".join([*_FIELDS.values(), "agent"])
_FIELD = re.compile(rf"\b({_KEYS})\s*[:=][ \t]*((?:(?!\b(?:{_KEYS})\s*[:=])[^\n;|])*)", _I)
_ASIDE = re.compile(r"(?<=\w)\s*\([^)]*\)")
_NAME_ON_ITS_OWN = re.compile(r"\n[ \t]*[-*][ \t]*([RF]\d+)[ \t]*(?=\n|\Z)", _I)
_NUMBERS = re.compile(r"\b[RF]?(\d{1,3})\b(?:\s*(?:-|\u2013|\.\.|to)\s*[RF]?(\d{1,3})\b)?", _I)
_EMPTY = re.compile(r"[ .]*(?:none|n/a)?[ .]*", _I)
_NOTHING = re.compile(r"\W*(?:(?:none|nothing|no|n/a|null)\b.*)?", _I)
_PROSE = {
    "question": re.compile(r".*\?$"),
    "assumption": re.compile(r"(?!let me know|feel free|(?:shall|should) I|would you).*\w", _I),
}
"""What counts in these sections although it is no item of a list."""
_VERDICT = re.compile(r"\b(?:verdict(?: is)?\W+|overall:\W*)(\w.*)", _I)
_FAIL = re.compile(r"(?:fail(?:ed|s)?|reject(?:ed)?|changes requested|request changes)\b", _I)
_PASS = re.compile(
    r"(?:pass(?:ed|es)?|approved?)(?:\W+no (?:blocking )?(?:issues|findings)(?: found)?)?[^\w?]*",
    _I,
)
_STATED = re.compile(r"(?:.*[.!] )?[^\w>+~]*(?:(?:final|my|overall) )?verdict(?: is)?\W+(.*)", _I)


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
    """Whether a review passes. A pass is its first or last line, and has no condition.

    One that is quoted, or that the rest of the answer contradicts, is no verdict.
    """
    text = re.sub(r"(?i)verdict\W*\n", "verdict: ", _plain(answer).replace("_", " "))
    lines = [line for line in text.splitlines() if re.search(r"\w", line)] or [""]
    if len(lines) == 1 and re.fullmatch(r"\W*\w+\W*", lines[0]):
        lines = [f"Verdict: {lines[0]}"]
    said = _VERDICT.findall("\n".join(lines))
    if any(map(_FAIL.match, said)) and not any(map(_PASS.match, said)):
        return False
    is_stated = any(map(_STATED.fullmatch, (lines[0], lines[-1])))
    if is_stated and said and all(map(_PASS.fullmatch, said)):
        return True
    raise UnreadableError("it must end with one line, `VERDICT: PASS` or `VERDICT: FAIL`")


def _plain(answer: str) -> str:
    """Without a model's thoughts, bold and fences. Code is indented, and its `**kwargs` stay."""
    text = "\n".join(line.rstrip() for line in _THOUGHTS.sub("", answer).splitlines())
    text = _CODE.sub(lambda code: indent(code[1].rstrip(), "    "), text)
    lines = (line for line in text.split("\n") if not line.lstrip().startswith("```"))
    return re.sub(r"(?<![`\w])\*\*(?=\S)([^*\n]+)\*\*", r"\1", "\n".join(lines))


def _requirements(items: Sequence[tuple[str, str]]) -> list[Requirement]:
    """With their own numbers, which other text may cite, unless one is missing or repeated."""
    found = {text: name for name, text in items if name == "requirement" or name[1:].isdigit()}
    if len(set(found.values()) - {"requirement"}) == len(found):
        return [Requirement(name, text) for text, name in found.items()]
    return [Requirement(f"R{number}", text) for number, text in enumerate(found, 1)]


def _items(text: str) -> Iterator[tuple[str, str]]:
    """Each item with its section, or with its id if it is numbered as a requirement."""
    section, depth = "", 0
    for entry in re.split(r"\n+(?![ \t]+(?!\W*R\d+(?!\.?\d))\S|\n)", _gathered(text)):
        first, _, rest = entry.partition("\n")
        first, more = first.strip(), " ".join(rest.split())
        level = len(first) - len(first.lstrip("#"))
        if (numbered := _REQUIREMENT.fullmatch(first)) and section in ("", "requirement"):
            title = numbered[2] + (":" if level and more and numbered[2][-1:].isalnum() else "")
            yield f"R{int(numbered[1])}", f"{title} {more}".strip(" |")
        elif item := _ITEM.fullmatch(first):
            yield section, f"{item[1]} {more}".strip()
        elif heading := _SECTION.fullmatch(first):
            section, depth = heading[1].lower(), level
            indented = map(_ITEM.fullmatch, (line.strip() for line in rest.split("\n")))
            yield from [(section, heading[2])] if heading[2] and section == "assumption" else ()
            yield from ((section, each[1]) for each in indented if each)
        elif level:
            section = section if level > depth > 0 else ""
        elif section in _PROSE and _PROSE[section].match(first):
            yield section, f"{first} {more}".strip()


def _gathered(text: str) -> str:
    """The text, with what belongs to a numbered requirement indented under it.

    That is the rest of its paragraph, or all up to the next heading if it is one itself.
    """
    lines, opener = [], ""
    for line in text.split("\n"):
        is_sibling = bool(_ITEM.fullmatch(opener)) and line[:2] == opener[:2]
        if _REQUIREMENT.fullmatch(line):
            opener = line
        elif is_sibling or line.startswith(("#", "---")) or _SECTION.fullmatch(line):
            opener = opener if line.startswith(" ") else ""
        elif not line and not opener.startswith("#") and not opener.endswith(":"):
            opener = ""
        elif opener and line:
            lines.append(f"  {line}")
            continue
        lines.append(line)
    return "\n".join(lines)


def _blocks(text: str) -> dict[str, list[str]]:
    """The lines of each feature, by its id. A mention in an overview gives way to the feature."""
    blocks: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text.split("\n"):
        found = _FEATURE.fullmatch(line)
        if found and not _FIELD.search("\n".join(blocks.get(f"F{int(found[1])}", ()))):
            lines = blocks[f"F{int(found[1])}"] = [found[2]]
        else:
            lines.append(line)
    return blocks


def _feature(name: str, lines: Sequence[str], requirements: Collection[str]) -> Feature:
    """Each field counts once: a later `after:` is prose or code."""
    fields: dict[str, str] = {}

    def take(found: re.Match[str]) -> str:
        key = next((k for k, words in _FIELDS.items() if re.match(words, found[1], _I)), "agent")
        if key in fields:
            return found[0]
        fields[key] = _ASIDE.sub("", found[2]).strip(" .,()[]`*")
        return ""

    rests = [(line, _FIELD.sub(take, line)) for line in lines]
    said = [rest for line, rest in rests if re.search(r"\w" if rest != line else r"[^\s-]", rest)]
    covered, awaited = fields.get("covers", ""), fields.get("after", "")
    covers = requirements if covered.lower() == "all" else _ids("R", covered)
    after = _ids("F", awaited) or [each.strip() for each in awaited.split(",")]
    return Feature(
        name,
        said[0].strip(" ;|(-") if said else name,
        list(dict.fromkeys(covers)),
        [] if _NOTHING.fullmatch(awaited) else list(dict.fromkeys(after)),
        fields.get("agent", "").lower(),
        "\n".join(said[1:]).strip(),
    )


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
