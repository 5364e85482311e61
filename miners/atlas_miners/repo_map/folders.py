"""The lie of the land: which folders hold the files."""

from collections import Counter
from collections.abc import Collection

from atlas_miners.escaping import on_one_line
from atlas_miners.repo_map.tokens import line_tokens

_PASSAGE_SHARE = 0.85
_LABEL = "Folders (files):"


def folders_line(paths: Collection[str], central: Collection[str], budget: int) -> list[str]:
    """One line that names as many folders as fit, or none. Those that hold `central` files lead."""
    sizes, weights = _count(paths), _count(central)
    # A folder such as `src/` that does little but lead to one other is named by that one.
    passages = {
        parent
        for each, parent in zip(sizes, map(_parent, sizes), strict=True)
        if sizes[each] >= _PASSAGE_SHARE * sizes[parent] and weights[each] == weights[parent]
    }

    def depth(folder: str) -> int:
        return sum(each not in passages for each in _leading_to(folder)) or 1

    def priority(folder: str) -> tuple[float, str]:
        is_top = depth(folder) == 1 and not folder.startswith(".")
        return -(weights[folder] + sizes[folder] ** 0.5 * is_top) / depth(folder), folder

    worthy = [each for each in sizes if weights[each] > 1 or depth(each) == 1]
    named, left = [], budget - line_tokens(_LABEL)
    for folder in sorted(set(worthy) - passages, key=priority):
        entry = f" {on_one_line(folder)} {sizes[folder]},"
        if (left := left - line_tokens(entry)) < 0:
            break
        named.append(entry)
    return [_LABEL + "".join(sorted(named)).removesuffix(",")] if named else []


def _count(paths: Collection[str]) -> Counter[str]:
    return Counter(folder for path in paths for folder in _leading_to(path))


def _leading_to(path: str) -> list[str]:
    return [path[: place + 1] for place, character in enumerate(path) if character == "/"]


def _parent(folder: str) -> str:
    return folder[: folder.rfind("/", 0, -1) + 1]
