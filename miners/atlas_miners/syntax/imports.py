"""Reading what an import loads, and the name that it binds."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tree_sitter import Node

from atlas_miners.syntax.chains import LOADED, UNSEEN, Chain, Chains
from atlas_miners.syntax.facts import INHERITED

# By Go's conventions, `x.org/go-yaml.v3` and `x.org/yaml/v2` both hold the package `yaml`.
_LAST_NAME = re.compile(r"(\w+)(?:[./]v\d+)?$")


class Import(NamedTuple):
    """One name of an import statement."""

    loaded: Chain
    name: str
    """Empty if it binds none, and `INHERITED` if it binds all that the module has."""
    bound: Chain
    name_ends: list[int]
    exported: bool = False
    """Whether the name is passed on to importers instead of being bound here."""


def from_module(node: Node, captures: Mapping[str, list[Node]], chains: Chains) -> Import:
    """An import that spells out a module."""
    module = chains.text(node).strip("\"'`")
    loaded: Chain = (LOADED, f"./{module}" if "relative" in captures else module)
    if "member" in captures:
        loaded += (chains.text(captures["member"][0]),)
    elif "default" in captures:
        loaded += ("default",)
    bound, name = loaded, ""
    if "wildcard" in captures:
        name = INHERITED
    elif named := captures.get("alias") or captures.get("member") or captures.get("default"):
        name = chains.text(named[0])
    elif "root" in captures:
        name = module.partition(".")[0]
        bound = (LOADED, name)
    elif "last" in captures and (last := _LAST_NAME.search(module)):
        name = last[1]
    ends = [each.end_byte for role in ("alias", "member") for each in captures.get(role, ())]
    return Import(loaded, name, bound, [node.end_byte, *ends], "passed" in captures)


def from_path(node: Node, captures: Mapping[str, list[Node]], chains: Chains) -> Import:
    """A leaf of Rust's `use a::{b, c::{self, d}}`, whose path begins in the lists around it."""
    path = chains.of(node)
    inner, outer = node, node.parent
    while outer and outer.type != "use_declaration":
        if inner.type == "use_list" and (prefix := outer.child_by_field_name("path")):
            path = chains.of(prefix) + path
        inner, outer = outer, outer.parent
    if len(path) > 1 and path[-1] in ("self", UNSEEN):
        path = path[:-1]
    if "wildcard" in captures:
        return Import(path, INHERITED, path, [node.end_byte])
    name = chains.text(captures["alias"][0]) if "alias" in captures else path[-1]
    # Its first name is looked up like a module, or `use log::log` would be defined by itself.
    loaded = (LOADED, *path) if name == path[0] else path
    return Import(loaded, name, loaded, [node.end_byte])
