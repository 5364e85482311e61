"""The tests that a source file defines, found by its syntax."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from tree_sitter import Node, Parser, Query, QueryCursor

from atlas_miners.syntax.languages import Language, grammar

_QUERIES = {
    "python": '((function_definition name: (_) @name) @test (#match? @name "^test"))',
    "go": """
        ([(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @test
         (#match? @name "^(Test|Fuzz|Example)([^a-z]|$)") (#not-eq? @name "TestMain"))""",
    "javascript": r"""
        ((call_expression
           function: (_) @callee
           arguments: (arguments . (_) @name [(arrow_function) (function_expression)])) @test
         (#match? @callee "^([xf]?it|x?test|specify)($|[.])")
         (#not-match? @callee "^\\w+[.](describe|suite|step|before|after|extend|use)"))""",
    "rust": "(function_item name: (_) @name) @test",
    "java": "(method_declaration name: (_) @name) @test",
    "ruby": """
        ((method name: (_) @name) @test (#match? @name "^test_"))
        ((call !receiver method: (_) @callee arguments: (argument_list . (_) @name) block: (_))
         @test (#match? @callee "^(x?it|test|x?specify|scenario)$"))""",
}
# Where a test is known by what stands before its body, and not by its name.
_MARKS = {
    "rust": re.compile(r"#\[(\w+::)*(test|rstest|test_case)\b"),
    "java": re.compile(r"@(\w*Test|TestFactory|TestTemplate)\b|public void test"),
}
_FIXTURE = re.compile(r"@(\w+\.)*fixture\b")
_GROUPS = {"class_definition", "class_declaration", "mod_item", "class", "call_expression", "call"}
_SKIP = re.compile(
    r"\bmark\.(skip|xfail)|@(unittest\.)?(skip|expectedFailure)|\bpytest\.(skip|xfail)\("
    r"|\b[sS]kipTest\b|\b(t|b|this)\.[sS]kip(f|Now)?\(|#\[ignore\b|@(Disabled|Ignore)"
    r"|\b(it|test|describe|suite|context)\.(skip|todo)|\bx(it|test|describe|context|specify)\b"
    r"|[{,]\s*(skip|todo): (true|['\"])|^\s*(skip|pending)( ['\"(]|$)",
    re.MULTILINE,
)
_MODULE_MARKS = re.compile(rb"^pytestmark\b.*", re.MULTILINE)
_ASSERTION = re.compile(
    r"_?(debug_)?assert\w*|expect|should\w*|raises|warns|require|refute\w*|(must|wont)_\w+"
    r"|verify\w*|fail|(Error|Fatal)f|Fatal"
)
_END_OF_HEAD = re.compile(r"\bclass\s|\bdo\b|=>|\bfunction\b|\{\s*\n")
_LAYOUT = set("(),;")
_HEAD_BYTES = 500


@dataclass(frozen=True)
class Definition:
    """One test, as it is written."""

    name: str
    """Its function's name, or its title."""
    groups: tuple[str, ...]
    """The classes, modules or `describe` blocks around it."""
    lines: range
    tokens: tuple[str, ...]
    """All of it but its name, comments and layout."""
    context: tuple[str, ...]
    """The tokens of the tables, fixtures and helpers that it names, from the top of its file."""
    skips: int
    """How many things in or around it can keep it from running."""

    @property
    def is_focused(self) -> bool:
        """Whether it is written as `it.only`."""
        return self.tokens[1:3] == (".", "only")

    @property
    def assertions(self) -> int:
        """How many checks it makes itself. `assert True` is none."""
        pairs = pairwise((*self.tokens, ""))
        return sum(
            bool(_ASSERTION.fullmatch(word)) and following not in ("True", "true")
            for word, following in pairs
        )


def find_definitions(source: bytes, language: Language) -> tuple[list[Definition], list[str]]:
    """The tests of a file, and the tokens of what else it holds besides imports."""
    root = Parser(grammar(language)).parse(source).root_node
    found = {}
    for _, captures in QueryCursor(_query(language)).matches(root):
        nodes = _with_attributes(captures["test"][0])
        if _is_test(nodes, language):
            found[nodes[-1]] = (nodes, captures["name"][0])
    taken = {node for nodes, _ in found.values() for node in nodes}
    tops = [_tokens([top], taken) for top in root.children if not _is_import(top)]
    named = _named_parts(root, taken)
    marks = len(_SKIP.findall(b"\n".join(_MODULE_MARKS.findall(source)).decode(errors="replace")))
    tests = [_define(nodes, name, named, marks) for nodes, name in found.values()]
    return sorted(tests, key=lambda test: test.lines.start), [word for top in tops for word in top]


def code_tokens(source: bytes, language: Language) -> list[str]:
    """A file without its comments and layout."""
    return _tokens(Parser(grammar(language)).parse(source).root_node.children, set())


def split_inline_tests(source: bytes, language: Language) -> tuple[bytes, bytes]:
    """A Rust file without its tests, and those tests."""
    code, tests, done = [], [], 0
    for item in Parser(grammar(language)).parse(source).root_node.children:
        nodes = _with_attributes(item)
        attributes = "".join(map(_text, nodes[:-1]))
        is_test = "#[cfg(test)]" in attributes or _MARKS["rust"].search(attributes)
        if is_test and item.type != "attribute_item" and "comment" not in item.type:
            code.append(source[done : nodes[0].start_byte])
            tests.append(source[nodes[0].start_byte : (done := item.end_byte)])
    return b"".join([*code, source[done:]]), b"\n".join(tests)


@cache
def _query(language: Language) -> Query:
    return Query(grammar(language), _QUERIES[language.family])


def _with_attributes(node: Node) -> list[Node]:
    if node.parent and node.parent.type == "decorated_definition":
        return [node.parent]
    nodes = [node]
    while (before := nodes[0].prev_sibling) and before.type in ("attribute_item", "line_comment"):
        nodes.insert(0, before)
    return nodes


def _is_test(nodes: Sequence[Node], language: Language) -> bool:
    text = "\n".join(map(_text, nodes))
    if mark := _MARKS.get(language.family):
        return bool(mark.search(re.split(r"\)[^(){}@]*\{\s*\n", text)[0]))
    is_nested = any(above.type == "function_definition" for above in _ancestors(nodes[0]))
    return not is_nested and not _FIXTURE.search(text.partition("def ")[0])


def _define(
    nodes: Sequence[Node], name: Node, named: dict[str, list[str]], marks: int
) -> Definition:
    groups = [above for above in _ancestors(nodes[0]) if above.type in _GROUPS][::-1]
    heads = [_text(_with_attributes(group)[0])[:_HEAD_BYTES] for group in groups]
    texts = [*map(_text, nodes), *(_END_OF_HEAD.split(head)[0] for head in heads)]
    tokens = _tokens(nodes, {name})
    return Definition(
        _text(name).strip("'\"`") if "string" in name.type else _text(name),
        tuple(map(_title, groups)),
        range(nodes[0].start_point.row + 1, nodes[-1].end_point.row + 2),
        tuple(tokens),
        tuple(word for used in sorted(named.keys() & tokens) for word in named[used]),
        marks + sum(len(_SKIP.findall(text)) for text in texts),
    )


def _title(group: Node) -> str:
    arguments = group.child_by_field_name("arguments")
    name = group.child_by_field_name("name") or (arguments and arguments.named_children[:1])
    title = next(iter(name), None) if isinstance(name, list) else name
    return _text(title).strip("'\"`").partition("\n")[0] if title else ""


def _named_parts(root: Node, tests: set[Node]) -> dict[str, list[str]]:
    """What stands at the top of a file, by the first name in it."""
    named = {}
    for top in root.children:
        if top not in tests and not _is_import(top):
            defined = top.child_by_field_name("definition") or top
            names = (leaf for leaf in _leaves([defined], tests) if leaf.is_named)
            if (first := next(names, None)) and not _holds_any(top, tests):
                named[_text(first)] = _tokens([top], tests)
    return named


def _holds_any(node: Node, tests: set[Node]) -> bool:
    return any(node.start_byte <= test.start_byte < node.end_byte for test in tests)


def _is_import(node: Node) -> bool:
    return "import" in node.type or node.type == "use_declaration"


def _tokens(nodes: Sequence[Node], left_out: set[Node]) -> list[str]:
    words = (_text(leaf) for leaf in _leaves(nodes, left_out))
    return [word.replace("'", '"') for word in words if word not in _LAYOUT]


def _leaves(nodes: Sequence[Node], left_out: set[Node]) -> Iterator[Node]:
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node in left_out or "comment" in node.type:
            continue
        if node.child_count and not node.type.endswith(("string", "string_literal")):
            pending += reversed(node.children)
        else:
            yield node


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
