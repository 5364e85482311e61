"""Whether the calls that fit a function's old signature still mean the same."""

from atlas_verify.behavior.worker.terms import Term

_POSITIONAL = ("required", "optional")
_SCALARS = {"NoneType", "bool", "int", "float", "str", "bytes"}


def shared_signature(old: Term, new: Term) -> Term | None:
    """The old signature, narrowed to what the new one takes. None if no old call still fits.

    A required parameter may have been renamed: the result has the new name, as recordings do.
    """
    if "call" not in (old.kind, new.kind):
        return new
    if old.kind != new.kind:
        return None
    before, after = old.parts[1:], new.parts[1:]
    matches = [_match(index, before, after) for index in range(len(before))]
    if any(each.kind.startswith("required") and each not in matches for each in after):
        return None
    parameters = []
    for parameter, match in zip(before, matches, strict=True):
        if match is None and not parameter.kind.startswith("required"):
            continue
        if match is None or (shape := _shared_shape(parameter.parts[0], match.parts[0])) is None:
            return None
        is_now_needed = parameter.kind.startswith("optional") and len(match.parts) == 1
        role = "required keyword" if is_now_needed else parameter.kind
        parameters.append(Term(role, match.atom, (shape, *match.parts[1:])))
    return Term("call", None, (new.parts[0], *parameters))


def _match(index: int, before: tuple[Term, ...], after: tuple[Term, ...]) -> Term | None:
    """The new parameter that takes what was passed for an old one."""
    role, name, _ = before[index]
    if role in ("rest", "keywords"):
        return next((each for each in after if each.kind == role), None)
    if role != "required":
        return next((each for each in after if each.atom == name), None)
    if index >= len(after) or after[index].kind not in _POSITIONAL:
        return None
    match = after[index]
    was_moved = name in (p.atom for p in after) or match.atom in (p.atom for p in before)
    return None if match.atom != name and was_moved else match


def _shared_shape(old: Term, new: Term) -> Term | None:
    """What both versions declare that they take. None if that is nothing."""
    if old.kind in ("unannotated", "any", "opaque") and new.kind != "unannotated":
        return new
    if old == new or new.kind in ("unannotated", "any"):
        return old
    if old.kind == new.kind == "choice":
        return old._replace(parts=tuple(each for each in old.parts if each in new.parts))
    olds, news = (each.parts if each.kind == "union" else (each,) for each in (old, new))
    kinds = {each.kind for each in news}
    kinds |= {"int"} if "float" in kinds else set()
    kept = [each for each in olds if each.kind in kinds]
    if old.kind == "str" and "choice" in kinds:
        return new
    if not kept and ({each.kind for each in olds} | kinds) - _SCALARS:
        return old if "opaque" in kinds else None
    return Term("union", None, tuple(kept)) if kept else None
