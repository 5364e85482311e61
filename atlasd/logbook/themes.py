"""The subjects to which the user kept coming back, found by the words of their changes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from atlasd.logbook.facts import Fact, Topic
from atlasd.logbook.tense import is_past, is_verb

MAX_THEMES = 4
MIN_CHANGES = 3
_ROUTINE = (Topic.UPKEEP, Topic.RELEASES)
_WORD = re.compile(r"(?<![\w-])[^\W\d][\w-]{2,}\w")
_COMMON = re.compile(
    r"about|after|also|based|before|being|between|bug|case|changelog|code|doc\w*|error|example|file"
    r"|from|function|instead|into|issue|message|method|missing|mode|more|name|only|option|other"
    r"|parameter|some|string|than|that|their|them|this|type|under|using|value|version|when|where"
    r"|which|while|with|without"
)


def themes(changes: Sequence[Fact]) -> Iterator[tuple[str, list[Fact]]]:
    """Words with the changes that name them, the commonest first. A change stands under one."""
    left = [fact for fact in changes if fact.topic not in _ROUTINE]
    for _ in range(MAX_THEMES):
        named, spelling = defaultdict(list), dict[str, str]()
        for fact in left:
            words = {_stem(word): word for word in _WORD.findall(fact.text)}
            spelling = words | spelling
            for stem in words:
                named[stem].append(fact)
        telling = (stem for stem in sorted(named) if _tells(stem))
        best = max(telling, key=lambda stem: len(named[stem]), default="")
        if len(named[best]) < MIN_CHANGES:
            return
        yield spelling[best], named[best]
        left = [fact for fact in left if fact not in named[best]]


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3}[^su])s$", "", word.lower())


def _tells(stem: str) -> bool:
    return not (_COMMON.fullmatch(stem) or is_past(stem) or is_verb(stem))
