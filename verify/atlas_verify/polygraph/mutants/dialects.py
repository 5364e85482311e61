"""How each language spells a mutant. Where the mutants go is in `queries/`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Dialect:
    """The words of one language. In a template, `%s` is the original code."""

    queries: tuple[str, ...]
    """Files in `queries/`, read as one."""
    opposites: Mapping[str, str]
    """Functions and methods that can stand in each other's place."""
    negation: str = "!%s"
    true: str = "true"
    false: str = "false"
    nothing: str | None = None
    """The value that fits anywhere. A language that checks types has none."""
    zeros: Mapping[str, str] = field(default_factory=dict)
    """A plain value for each result type, by a pattern of the type."""
    removed: str = ";"
    """What stands for a statement that was taken out."""
    no_items: str | None = None
    """What a loop runs over to do nothing."""
    lacks: tuple[str, ...] = ()
    """Comparisons that the language does not have, though it has their opposites."""
    jumps: Mapping[str, str] = field(
        default_factory=lambda: {"break": "continue", "continue": "break"}
    )


def pairs(words: str) -> dict[str, str]:
    """A table that swaps both ways, from a text such as `min,max any,all`."""
    couples = [couple.split(",") for couple in words.split()]
    return {one: other for couple in couples for one, other in (couple, couple[::-1])}


_JAVASCRIPT = Dialect(
    queries=("ecmascript", "jsx"),
    opposites=pairs(
        "min,max floor,ceil some,every startsWith,endsWith toLowerCase,toUpperCase"
        " trimStart,trimEnd padStart,padEnd push,unshift pop,shift"
    ),
    nothing="undefined",
    lacks=("not in",),
    no_items="[]",
)
_TYPESCRIPT = replace(_JAVASCRIPT, queries=("ecmascript", "typescript"))

DIALECTS = {
    "python": Dialect(
        queries=("python",),
        opposites=pairs(
            "min,max any,all floor,ceil startswith,endswith lower,upper lstrip,rstrip"
            " ljust,rjust partition,rpartition removeprefix,removesuffix"
        ),
        negation="not %s",
        true="True",
        false="False",
        nothing="None",
        removed="pass",
        no_items="[]",
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": replace(_TYPESCRIPT, queries=(*_TYPESCRIPT.queries, "jsx")),
    "go": Dialect(
        queries=("go",),
        opposites=pairs(
            "min,max Min,Max Floor,Ceil HasPrefix,HasSuffix ToLower,ToUpper"
            " TrimLeft,TrimRight TrimPrefix,TrimSuffix Before,After"
        ),
        zeros={
            r"u?int\d*|float\d+|byte|rune": "0",
            "string": '""',
            r"error|any|(\*|\[\]|map\[|func\b|interface\b).*": "nil",
        },
        # Go refuses a variable or an import that is not used, so the code has to stay.
        removed="if false { %s }",
    ),
    "rust": Dialect(
        queries=("rust",),
        opposites=pairs(
            "min,max any,all floor,ceil starts_with,ends_with to_lowercase,to_uppercase"
            " trim_start,trim_end is_some,is_none is_ok,is_err strip_prefix,strip_suffix"
            " checked_add,checked_sub saturating_add,saturating_sub wrapping_add,wrapping_sub"
        ),
        zeros={
            r"[iu](\d+|size)": "0",
            r"f\d+": "0.0",
            "String": "String::new()",
            r"&('\w+ )?str": '""',
            "Option<.*": "None",
            "Vec<.*": "Vec::new()",
            r"(\w+::)*Result<\(\)[,>].*": "Ok(())",
        },
        removed="if false { %s }",
    ),
    "java": Dialect(
        queries=("java",),
        opposites=pairs(
            "min,max floor,ceil anyMatch,allMatch startsWith,endsWith toLowerCase,toUpperCase"
            " isBefore,isAfter"
        ),
        zeros={"int|long|short|byte|char|float|double": "0", r"[A-Z].*|.*\[\]": "null"},
    ),
    "ruby": Dialect(
        queries=("ruby",),
        opposites=pairs(
            "min,max any?,all? floor,ceil start_with?,end_with? downcase,upcase lstrip,rstrip"
            " first,last select,reject even?,odd?"
        ),
        nothing="nil",
        removed="nil",
        lacks=("!==",),
        jumps={"break": "next", "next": "break"},
    ),
}
