import inspect
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from atlas_verify.api_surface.rules import Rules
from atlas_verify.api_surface.signatures import call_problems
from atlas_verify.api_surface.symbols import Parameter, Passing, Signature

KINDS = {
    Passing.POSITION: inspect.Parameter.POSITIONAL_ONLY,
    Passing.EITHER: inspect.Parameter.POSITIONAL_OR_KEYWORD,
    Passing.KEYWORD: inspect.Parameter.KEYWORD_ONLY,
}
CALLS = [(n, names) for n in range(4) for size in range(4) for names in combinations("abc", size)]


@st.composite
def signatures(draw):
    names = draw(st.lists(st.sampled_from("abc"), unique=True))
    ways = sorted((draw(st.sampled_from(list(KINDS))) for _ in names), key=KINDS.get)
    required = draw(st.integers(0, len(names)))
    pairs = enumerate(zip(names, ways, strict=True))
    return Signature(tuple(Parameter(name, way, place < required) for place, (name, way) in pairs))


def fitting_calls(signature):
    real = inspect.Signature(
        inspect.Parameter(
            each.name, KINDS[each.passing], **({} if each.required else {"default": 0})
        )
        for each in signature.parameters
    )
    for count, names in CALLS:
        try:
            real.bind(*range(count), **dict.fromkeys(names))
        except TypeError:
            continue
        yield count, names


@given(signatures(), signatures())
def test_a_call_that_python_would_now_refuse_is_never_missed(old, new):
    if set(fitting_calls(old)) - set(fitting_calls(new)):
        assert list(call_problems([old], [new], Rules()))
