"""`promise.txt` is what programs may rely on. It may be added to, and never changed."""

import dataclasses
import inspect
import re
import sys
from pathlib import Path

from atlasd import api
from tests.builder import run


def described(kind):
    bases = ", ".join(base.__name__ for base in kind.__bases__)
    yield f"class {kind.__name__}({bases})"
    if dataclasses.is_dataclass(kind):
        assert kind.__dataclass_params__.frozen
        for each in dataclasses.fields(kind):
            default = "" if each.default is dataclasses.MISSING else f" = {each.default!r}"
            yield f"    {each.name}: {inspect.formatannotation(each.type)}{default}"
        return
    for name, member in vars(kind).items():
        is_public = not name.startswith("_") or (name.endswith("__") and kind is not api.Run)
        function = getattr(member, "fget", member)
        if inspect.isfunction(function) and (is_public or name in ("__next__", "__enter__")):
            yield f"    {name}{inspect.signature(function, eval_str=True)}"


def promise():
    text = "".join(f"{line}\n" for name in api.__all__ for line in described(getattr(api, name)))
    text = re.sub(
        r"atlasd\.api\._\w+\.|typing\.|collections\.abc\.|(?<=pathlib\.)_local\.", "", text
    )
    # Versions of Python differ in how they print a union.
    return re.sub(r"Optional\[(Literal\[[^]]*\])\]", r"\1 | None", text)


def test_the_public_names_signatures_and_fields_are_as_promised():
    assert promise() == Path(__file__).with_name("promise.txt").read_text()


def test_no_internal_type_is_part_of_the_promise_and_the_page_names_every_public_one():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()

    assert not re.findall(r"atlas(?:d|_\w+)\.", promise())
    assert not [name for name in api.__all__ if not re.search(rf"\b{name}\b", page)]
    assert sorted(name for name in vars(api) if name[0] != "_") == api.__all__


def test_importing_it_loads_no_library(tmp_path):
    program = "import sys, atlasd.api; print(*{name.split('.')[0] for name in sys.modules})"

    loaded = set(run(sys.executable, "-c", program, cwd=tmp_path).out.split())

    assert not loaded & {"apsw", "click", "jsonschema", "numpy", "pydantic_ai", "atlas_miners"}
