"""The lie of the land: which folders hold the files."""

from collections import Counter
from collections.abc import Collection

from atlas_miners.escaping import on_one_line
from atlas_miners.repo_map.tokens import line_tokens

_MAX_DEPTH = 6
_LABEL = "Folders (files):"


def folders_line(paths: Collection[str], central: Collection[str], budget: int) -> list[str]:
    """One line that names as many folders as fit, or none. Those that hold `central` files lead."""
    sizes, weights = _count(paths), _count(central)
    # A folder such as `src/` that only leads to one other is named by that one.
    passages = {_parent(each) for each in sizes if sizes[each] == sizes[_parent(each)]}

    def priority(folder: str) -> tuple[float, str]:
        is_top = not _parent(folder)
        return -(weights[folder] + sizes[folder] ** 0.5 * is_top) / folder.count("/"), folder

    worthy = [each for each in sizes if weights[each] > 1 or each.count("/") == 1]
    named, left = [], budget - line_tokens(_LABEL)
    for folder in sorted(set(worthy) - passages, key=priority):
        entry = f" {on_one_line(folder)} {sizes[folder]},"
        if (left := left - line_tokens(entry)) < 0:
            break
        named.append(entry)
    return [_LABEL + "".join(sorted(named)).removesuffix(",")] if named else []


def _count(paths: Collection[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in paths:
        parts = path.split("/")[:-1][:_MAX_DEPTH]
        counts.update("/".join(parts[:depth]) + "/" for depth in range(1, len(parts) + 1))
    return counts


def _parent(folder: str) -> str:
    return folder[: folder.rfind("/", 0, -1) + 1]
