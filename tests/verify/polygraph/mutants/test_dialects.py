"""Each language's sample has one case on a line, with the mutants that the line must get."""

import pytest
from tree_sitter import Parser

from atlas_miners.syntax.languages import LANGUAGES, grammar, language_of
from atlas_verify.polygraph.mutants import find_mutants
from atlas_verify.polygraph.mutants.dialects import DIALECTS

ECMASCRIPT = {
    "import a from 'a';": [],
    "const b = require('b');": [],
    "function f(n) {": [],
    "'use strict';": [],
    "console.log('n is', n + 1);": [],
    "if (n === m)": ["if (n !== m)"],
    "throw new Error('Too ' + n);": [";"],
    "if (k in o) {}": ["if (!(k in o)) {}"],
    "let c = a+-b;": ["let c = a- -b;", "let c = a+b;"],
    "let d = 1; /* polygraph: excuse any will do */": [],
    "return Math.min(a, b);": ["return Math.max(a, b);", "return undefined;"],
    "}": [],
}
TYPES = {"type A = 'a' | 1;": [], "let e: Array<1> = g as 'x';": ["let e: Array<1> = undefined;"]}
SAMPLES = {
    "a.js": ECMASCRIPT,
    "a.ts": ECMASCRIPT | TYPES,
    "a.tsx": ECMASCRIPT
    | TYPES
    | {"<p id='a'>{": [], "a && b": ["a || b"], "}</p>;": []},
    "a.go": {
        "package a": [],
        'import "log"': [],
        "func f(n int) (*T, error) {": [],
        'log.Printf("%d", n+1)': [],
        "if n > most {": ["if n >= most {", "if n <= most {"],
        'return nil, errors.New("large")': ["return nil, nil"],
        "} // if": [],
        "save(n)": ["if false { save(n) }"],
        "n++": ["n--"],
        "return t, nil": ["return nil, nil"],
        "}": [],
    },
    "a.rs": {
        "#[cfg(not(test))]": [],
        "fn f(p: (u8, u8)) -> Option<u8> {": [],
        'debug!("{}", 1 + 1);': [],
        "if let Some(a) = b {}": [],
        'let c = d.expect("set") + p.0;': ['let c = d.expect("set") - p.0;'],
        "e.push(2u8);": ["if false { e.push(2u8); }", "e.push(3u8);"],
        "Some(c)": ["None"],
        "}": [],
        "#[cfg(test)]": [],
        "#[allow(unused)]": [],
        "mod tests { fn one() -> u8 { 1 } }": [],
        "#[tokio::test]": [],
        "async fn t() { run(1 + 2); }": [],
        "const N: u8 = 1;": ["const N: u8 = 2;"],
    },
    "A.java": {
        '@Named("a") class A {': [],
        "boolean f(int n) {": [],
        'LOG.info("n" + (n + 1));': [],
        "int mode = 0644;": ["int mode = 0645;"],
        "if (bad)": ["if (!bad)"],
        'throw new IllegalStateException("bad");': [";"],
        "return g(n);": ["return !(g(n));"],
        "}}": [],
    },
    "a.rb": {
        "require 'set'": [],
        "def f(n)": [],
        "logger.info(n + 1)": [],
        "raise Bad, 'no' if Text === n": ["raise Bad, 'no' if !(Text === n)", "nil if Text === n"],
        "items << n": ["nil"],
        "items.min": ["nil", "items.max"],
        "end": [],
    },
}  # fmt: skip


def test_every_indexed_language_has_a_dialect_and_a_sample():
    assert set(DIALECTS) == {language.name for language in LANGUAGES}
    assert set(DIALECTS) == {"python", *(language_of(path).name for path in SAMPLES)}


@pytest.mark.parametrize("path", SAMPLES)
def test_each_line_gets_its_mutants(path):
    lines = list(SAMPLES[path])
    source = "\n".join([*lines, ""]).encode()
    got = {line: [] for line in lines}
    for mutant in find_mutants(path, source, None, exhaustive=False, per_line=9).mutants:
        rows = mutant.apply(source).decode().split("\n")
        got[lines[mutant.line - 1]].append(rows[mutant.line - 1])
    assert got == SAMPLES[path]


@pytest.mark.parametrize("path", SAMPLES)
def test_every_mutant_parses(path):
    source = "\n".join([*SAMPLES[path], ""]).encode()
    parser = Parser(grammar(language_of(path)))
    for mutant in find_mutants(path, source, None, exhaustive=True, per_line=1).mutants:
        assert not parser.parse(mutant.apply(source)).root_node.has_error, mutant
