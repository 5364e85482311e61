"""What is read from one file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.syntax.extraction import extract
from atlas_miners.syntax.languages import LANGUAGES, language_of
from tests.miners.index.samples import NAMES, project

SOURCES = [
    (path, text.encode())
    for name in NAMES
    for path, text in project(name).items()
    if language_of(path)
]
DEFINITIONS = {
    "a.py": "class A:\n    @property\n    def b(\n        self,  # why\n    ):\n        pass\n",
    "a.js": "class A {\n  // What.\n  b(self) {\n\n\n  }\n}\n",
    "a.ts": "class A {\n  // What.\n  b(\n    /** why */ self,\n  ) {\n  }\n}\n",
    "a.tsx": "class A {\n  // What.\n  b(self) {\n    return <p />;\n\n  }\n}\n",
    "a.go": "type A struct{}\n// What.\nfunc (a *A) b(self) {\n\n\n}\n",
    "a.rs": "struct A; impl A {\n  #[inline]\n  fn b(self) {\n\n\n  }\n}\n",
    "A.java": "class A {\n  @Override\n  void b(A self) {\n\n\n  }\n}\n",
    "a.rb": "class A\n  # What.\n  def b(self_)\n    #\n    1\n  end\nend\n",
}


def test_every_language_has_a_sample():
    assert {language_of(path) for path in DEFINITIONS} == set(LANGUAGES)


@pytest.mark.parametrize("path", DEFINITIONS)
def test_a_method_has_its_owner_its_lines_and_a_signature_without_comments(path):
    facts = extract(DEFINITIONS[path].encode(), language_of(path))
    owner, method = facts.symbols
    assert (owner.qualified, owner.kind, facts.error_line) == ("A", "class", None)
    assert method[:6] == ("b", "A.b", "method", 2, 3, 6)
    assert method.signature.endswith(("b(self)", "b(A self)", "b(self_)"))


@given(st.sampled_from(SOURCES), st.data())
def test_mangled_source_still_gives_symbols_that_lie_in_the_file(sample, data):
    path, source = sample
    for _ in range(3):
        start = data.draw(st.integers(0, len(source)))
        junk = data.draw(st.binary(max_size=3) | st.sampled_from([b"{", b"(", b'"', b"\n", b"::"]))
        source = source[:start] + junk + source[start + data.draw(st.integers(0, 20)) :]
    for place, symbol in enumerate(extract(source, language_of(path)).symbols):
        assert 1 <= symbol.first_line <= symbol.start_line <= symbol.end_line
        assert symbol.end_line <= source.count(b"\n") + 1
        assert symbol.parent is None or symbol.parent < place


@pytest.mark.parametrize(
    "body",
    [
        "function f() {" * 1500 + "}" * 1500,
        "a" + ".b()" * 1500,
        "function f() {" + "".join(f"const a{n + 1} = a{n};" for n in range(1500)) + "a1500();}",
    ],
    ids=["nesting", "chain", "aliases"],
)
def test_great_depth_does_not_overflow_the_stack(body):
    symbols = extract(f"{body}\nfunction last() {{}}".encode(), language_of("a.js")).symbols
    assert symbols[-1].qualified == "last"
