"""The rules that every entry must pass, whether Atlas or a model wrote it. No I/O."""

import math
import re
from collections.abc import Sequence

from atlasd.logbook.facts import Fact
from atlasd.logbook.tense import is_past

MAX_CHARACTERS = 400
_COPIED_WORDS = 6
"""Shorter sentences, such as "Fix a typo in the README", are written twice by chance."""
_CODE = re.compile(r"`[^`]*`")
_NUMBER = re.compile(
    r"\d+(?:[.,]\d+)*(?: ?%|x\b| percent)?|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven"
    r"|twelve|twenty|dozens?|hundreds?|thousands?|millions?|twice|half|halved|doubled|tripled)\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(?<![\w#.-])\d[\d.,]*(?: ?%|x\b| ?[a-z]+\b)", re.IGNORECASE)
_PRAISE = re.compile(
    r"\b(?:amazing|awesome|blazing|brilliant|dramatic|drastic|elegant|excellent|exceptional"
    r"|fantastic|flawless|great|impressive|incredibl[ey]|massive|remarkabl[ey]|seamless|stellar"
    r"|substantial|superb|tremendous|vast)(?:ly|ally)?\b"
    r"|\b(?:hugely|significantly|single-handedly|spearheaded|world-class|best-in-class|game-chang\w+"
    r"|(?:huge|major|significant|outstanding) (?:improvement|impact|win|gain|speed|work|job)\w*"
    r"|(?:much|far|way) (?:better|faster|cleaner|safer|more \w+))\b",
    re.IGNORECASE,
)
_NOT_YET = re.compile(r"\b(?:will|going to|plans? to|(?:am|is|are) (?:now |currently ))\b")
_ADDRESS = re.compile(r"\w+://\S*[\w/]|\bwww\.\S*\w")


class ThirdParties:
    """What other people wrote, and when they first did."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, ...], float] = {}

    def add(self, text: str, at: float) -> None:
        subject, _, body = text.partition("\n")
        subject = re.sub(r"^[\w()!/-]+: |\(#\d+\)", "", subject)
        for sentence in (subject, *re.split(r"[.!?]\s|\n\s*[\n*-]", body)):
            if len(words := _words(sentence)) >= _COPIED_WORDS:
                # Without its verb, so that a change of tense hides no copy.
                self._first[words[1:]] = min(at, self._first.get(words[1:], at))

    def wrote(self, text: str, before: float = math.inf) -> bool:
        """Whether the text holds a whole sentence of theirs."""
        words = _words(text)
        runs = (words[start:end] for end in range(len(words) + 1) for start in range(end))
        return any(self._first.get(run, math.inf) < before for run in runs)


def fault_in(
    text: str, evidence: Sequence[Fact], others: ThirdParties, written_at: float = math.inf
) -> str | None:
    """Why an entry must be dropped, if it must."""
    prose = _CODE.sub("", text)
    shown = " ".join(
        " ".join([f.text, f.repository, *(k.label for k in f.links)]) for f in evidence
    )
    if not any(fact.links for fact in evidence):
        return "it cites no evidence"
    if len(text) > MAX_CHARACTERS:
        return f"it is over {MAX_CHARACTERS} characters long"
    if unbacked := _numbers(text) - _numbers(shown):
        return f"its evidence does not hold the number {min(unbacked)}"
    if any(each not in shown for each in (*_ADDRESS.findall(text), *_names(text))):
        return "it names code or an address that its evidence does not hold"
    if not is_past(text) or any(each not in shown for each in _NOT_YET.findall(prose)):
        return "it is not in the past tense"
    if (praise := _PRAISE.search(prose)) and not _FIGURE.search(prose):
        return f"it says “{praise[0]}” with no figure"
    if others.wrote(text, written_at):
        return "it copies a sentence that someone else wrote"
    return None


def _numbers(text: str) -> set[str]:
    """The digits in a commit's id back nothing."""
    text = re.sub(r"\b(?=\d*[a-f])[0-9a-f]{7,}\b", "", text)
    return {each.lower() for each in _NUMBER.findall(text)}


def _names(text: str) -> list[str]:
    return [each.strip("`()") for each in _CODE.findall(text)]


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+(?:[./-]\w+)*", text.lower()))
