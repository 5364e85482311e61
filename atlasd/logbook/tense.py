"""Turning a commit's subject into a sentence in the past tense."""

import re

_REGULAR = """
    accept access activate adapt add address adjust align allow annotate anchor append apply assert
    avoid backport batch block bump cache call capture change check chunk clarify clean clear close
    collapse collect combine compare compile complete compute configure consolidate convert copy
    correct cover create declare decode decouple deduplicate define delay delete demonstrate
    deprecate derive describe detect disable disallow discard display document downgrade eliminate
    enable encode enforce enhance ensure escape exclude expand explain export expose extend extract
    fail fetch filter finish fix flush force forward generate group guard handle harden honor ignore
    implement import improve include increase initialize inline insert install introduce invoke
    isolate land limit link lint list load lock lower mark match mention merge migrate modernize
    modify move normalize open optimize parameterize parametrize parse pass patch polish port prefer
    prepare preserve prevent print propagate protect provide prune publish raise randomize recognize
    reconcile record redact reduce refactor refine refresh refuse register reject relax release
    remove rename render reorder reorganize repair replace report require resolve respect restore
    restrict restructure retain retry return reuse revert review revise reword rework sanitize save
    separate serialize settle share show silence simplify sort specify standardize start store
    streamline support suppress switch sync test tidy tighten track treat trigger tune turn tweak
    unify update upgrade use validate verify warn work yield
"""
_DOUBLING = "ban cap drop emit format log map omit pin plan prefer reformat ship skip stop strip "
_DOUBLING += "swap tag trim unpin unwrap wrap"
_IRREGULAR = """
    break:broke bring:brought build:built catch:caught cut:cut do:did don't:didn't find:found
    freeze:froze get:got give:gave hide:hid hold:held keep:kept lead:led leave:left let:let
    make:made override:overrode put:put read:read rebuild:rebuilt reset:reset rewrite:rewrote
    run:ran send:sent set:set speed:sped split:split take:took teach:taught throw:threw undo:undid
    write:wrote
"""
_PAST = {
    verb: re.sub(r"(?<![aeo])y$", "i", verb).removesuffix("e") + "ed" for verb in _REGULAR.split()
}
_PAST |= {verb: f"{verb}{verb[-1]}ed" for verb in _DOUBLING.split()}
_PAST |= dict(pair.split(":") for pair in _IRREGULAR.split())
_PAST |= {
    re.sub(r"(?<![aeo])y$", "ie", re.sub(r"(?<=[xhs])$", "e", v)) + "s": p for v, p in _PAST.items()
}
_NOT_PAST = {"embed", "exceed", "feed", "need", "proceed", "red", "seed", "shed", "speed"}
_FIRST_WORD = re.compile(r"((?:auto|re|un)-)?([a-z']+)(?=[ ,]|$)", re.IGNORECASE)
# After "and", most verbs could as well be nouns: "add docs and test".
_NEXT_VERB = re.compile(
    r"`[^`]*`|(?:(?<=[,;] )|(?<= and ))"
    r"(add|allow|avoid|deprecate|document|drop|fix|freeze|improve|keep|make|move|remove|rename"
    r"|replace|revert|run|simplify|update|use|verify)(?= (?!for |of |to ))"
)
_STARTS_WITH_A_NOUN = re.compile(
    r"(?!check for)\w+ (?:for|of|notes?|fix(?:es)?|updates?|cleanups?)\b|change log", re.IGNORECASE
)


def is_past(sentence: str) -> bool:
    """Whether it starts with a verb in the past tense."""
    word = re.split(r"[^\w'-]", sentence)[0].lower().rpartition("-")[2]
    return word in _PAST.values() or (word.endswith("ed") and word not in _NOT_PAST)


def is_verb(word: str) -> bool:
    """Whether it is one of the verbs with which commits start, in the present tense."""
    return word.lower() in _PAST


def in_past_tense(subject: str) -> str | None:
    """`Fix a, add b` gives `Fixed a, added b`. None if it does not start with a known verb."""
    found = _FIRST_WORD.match(subject)
    if found and is_verb(found[2]) and not _STARTS_WITH_A_NOUN.match(subject):
        # In "use a to build and run b", the later verb is an infinitive.
        head, *tail = re.split(
            r"( to (?!`)| (?:that|when|which) )", subject[found.end() :], maxsplit=1
        )
        head = _NEXT_VERB.sub(lambda each: _PAST[each[1]] if each[1] else each[0], head)
        subject = f"{found[1] or ''}{_PAST[found[2].lower()]}{head}{''.join(tail)}"
    elif not is_past(subject) or re.match(r"\w+ and ", subject):
        return None
    return subject[0].upper() + subject[1:]
