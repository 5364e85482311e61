"""The imports that new code needs: which statement brings a name in, and adding it to a file.

A relative import is kept as it would be written at the root of the repository.
"""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from atlas_miners.codemods.trees import is_comment, line_end, line_start, span

_IMPORT = re.compile(
    r"""import\b(?![(.])|from\s+\S+\s+import\b|(pub(\(\w+\))?\s+)?use\s
      |require(_relative)?[\s(]+['"]|(var|let|const)\s[^=]+=\s*require\(""",
    re.VERBOSE,
)
_GO_SPEC = re.compile(r'(?m)^[ \t]*(import )?(?P<spec>(?:(?P<alias>\w+) )?"(?P<path>[^"\n]+)").*\n')
_RELATIVE_PATH = re.compile(r"""(?<=['"])\.\.?(/[^'"]*)?(?=['"])""")
_RELATIVE_MODULE = re.compile(r"(?<=^from )(\.+)([\w.]*)")
_HEADERS = ("package_clause", "package_declaration", "hash_bang_line", "inner_attribute_item")
_NAMING_FIELDS = ("name", "left", "pattern", "alias")


def is_import(statement: str) -> bool:
    """Whether a statement, in any language, does nothing but bring names in."""
    return _IMPORT.match(statement) is not None


def imports_of(root: SgNode, family: str, path: str) -> dict[str, str]:
    """For each name that a file imports at its top, a statement that imports it alone."""
    return {
        name: _moved(statement, family, posixpath.dirname(path), "")
        for node in root.children()
        if is_import(node.text())
        for name, statement in _bindings(node.text().replace("\r\n", "\n"), family)
    }


def uses_of(root: SgNode, name: str) -> list[SgNode]:
    """Where a name stands by itself, and not as a member of something."""
    found = root.find_all({"rule": {"regex": f"^{name}$", "not": {"follows": {"regex": r"^\.$"}}}})
    return [
        node for node in found if node.is_leaf() and re.search("identifier|constant", node.kind())
    ]


def with_import(text: str, root: SgNode, family: str, path: str, name: str, statement: str) -> str:
    """The text with an import added, if it uses the name and does not have it yet."""
    uses = uses_of(root, name)
    if not uses or name in imports_of(root, family, path) or any(map(_binds, uses)):
        return text
    statement = _moved(statement, family, "", posixpath.dirname(path))
    ending = "\r\n" if text[: line_end(text, 0)].endswith("\r\n") else "\n"
    top = root.children()
    imports = [node for node in top if is_import(node.text()) and span(node) < span(uses[0])]
    if family == "go" and (block := next((n for n in imports if n.text().endswith(")")), None)):
        spec = statement.removeprefix("import ")
        at = _place_among_specs(text, block, spec)
        return f"{text[:at]}\t{spec}{ending}{text[at:]}"
    if imports:
        at = _place_among_imports(text, imports, statement)
        return text[:at] + statement + ending + text[at:]
    header = [node for node in top[: _code_starts(top)] if not is_comment(node.kind())]
    if header:
        at = line_end(text, span(header[-1])[1] - 1)
        return text[:at] + ending + statement + ending + text[at:]
    at = _first_code_line(text, top)
    return text[:at] + statement + ending * 2 + text[at:]


def without_go_import(text: str, root: SgNode, name: str) -> str:
    """The text without the import of a package that it no longer uses, which Go would refuse."""
    if uses_of(root, name):
        return text
    for node in root.find_all(kind="import_declaration"):
        start, end = span(node)
        for spec in _GO_SPEC.finditer(text, start, line_end(text, end)):
            if _go_name(spec) == name:
                return text[: spec.start()] + text[spec.end() :]
    return text


def _bindings(statement: str, family: str) -> Iterator[tuple[str, str]]:
    if family == "go":
        specs = _GO_SPEC.finditer(statement + "\n")
        yield from ((_go_name(spec), f"import {spec['spec']}") for spec in specs)
        return
    statement = " ".join(re.sub(r"(#|(?<!:)//).*|\\\n", "", statement).split())
    if family == "python":
        head, _, names = statement.rpartition("import ")
        for item in filter(None, map(str.strip, names.strip("()").split(","))):
            yield item.split()[-1].partition(".")[0], f"{head}import {item}"
    elif group := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", statement):
        pad = "" if family == "rust" else " "
        for item in filter(None, map(str.strip, group[2].split(","))):
            lone = (
                f"{group[1]}{{{pad}{item}{pad}}}{group[3]}" if pad else group[1] + item + group[3]
            )
            yield re.findall(r"[\w$*]+", item)[-1], lone
    elif family == "javascript":
        for found in re.finditer(r"""([\w$]+) ?= ?require\([^)]*\)[\w.]*""", statement):
            yield found[1], f"{statement.split()[0]} {found[0]}{';' * statement.endswith(';')}"
        yield from ((name, statement) for name in re.findall(r"([\w$]+) from ", statement))
    elif family != "ruby":
        yield re.findall(r"[\w*]+", statement)[-1], statement


def _go_name(spec: re.Match[str]) -> str:
    return spec["alias"] or re.sub(r"[/.]v\d+$", "", spec["path"]).rpartition("/")[2]


def _binds(use: SgNode) -> bool:
    """Whether a name is defined here, or is imported somewhere other than at the top."""
    parent = use.parent()
    if parent is None or any(is_import(each.text()) for each in use.ancestors()[:-1][:3]):
        return True
    is_definition = re.search("defin|declarat|assignment|_item|_spec", parent.kind())
    return bool(is_definition) and any(parent.field(name) == use for name in _NAMING_FIELDS)


def _moved(statement: str, family: str, old_folder: str, new_folder: str) -> str:
    """A statement as it must be written in another folder."""

    def relative(target: str) -> str:
        return posixpath.relpath(f"/{old_folder}/{target}", f"/{new_folder}")

    def module(found: re.Match[str]) -> str:
        parts = relative("../" * (len(found[1]) - 1) + found[2].replace(".", "/")).split("/")
        return "." * (parts.count("..") + 1) + ".".join(p for p in parts if p.strip("."))

    if family == "python":
        return _RELATIVE_MODULE.sub(module, statement)
    return _RELATIVE_PATH.sub(lambda m: re.sub(r"^(?!\.\.?(/|$))", "./", relative(m[0])), statement)


def _place_among_specs(text: str, block: SgNode, spec: str) -> int:
    """In order among the standard packages, or among the others, as goimports has it."""
    start, end = span(block)
    specs = list(_GO_SPEC.finditer(text, start, end))
    path = spec.split('"')[1]
    kin = [each for each in specs if ("." in each["path"]) == ("." in path)]
    later = [each.start() for each in kin if each["path"] > path]
    if later or kin:
        return later[0] if later else kin[-1].end()
    return line_start(text, end - 1) if "." in path else line_end(text, start)


def _place_among_imports(text: str, imports: list[SgNode], statement: str) -> int:
    """Before the first import of its sort that comes later in the alphabet, or after the last."""
    sort = statement.split()[0]
    kin = [node for node in imports if node.text().startswith(sort)]
    for node in kin:
        # Relative imports come last.
        is_later = node.text().replace(" .", " ~") > statement.replace(" .", " ~")
        if is_later and "__future__" not in node.text():
            return max(line_start(text, span(node)[0]), int(text.startswith("\ufeff")))
    return line_end(text, span((kin or imports)[-1])[1] - 1)


def _code_starts(top: list[SgNode]) -> int:
    """The number of the first node after the package, the docstring and the directives."""

    def is_header(node: SgNode) -> bool:
        is_text = node.kind() == "expression_statement" and node.text().rstrip(";")[-1] in "'\""
        is_lone = is_text and node.children()[0].kind() == "string"
        return is_lone or is_comment(node.kind()) or node.kind() in _HEADERS

    return next((at for at, node in enumerate(top) if not is_header(node)), len(top) - 1)


def _first_code_line(text: str, top: list[SgNode]) -> int:
    """Where the first statement starts, with the comments that touch it."""
    at = _code_starts(top)
    while at and top[at - 1].range().end.line + 1 >= top[at].range().start.line:
        if re.match(r"#!|#.*coding[:=]", top[at - 1].text()):
            break
        at -= 1
    return max(line_start(text, span(top[at])[0]), int(text.startswith("\ufeff")))
