"""Writing a call and its outcomes as the Python that a reader would type."""

from atlas_verify.behavior.outcomes import Contrast, Outcome
from atlas_verify.behavior.worker.terms import NONE, Term

_WIDTH = 400
_CONTEXT = 60
_FORMS = {
    "list": "[{parts}]",
    "tuple": "({parts})",
    "set": "{{{parts}}}",
    "frozenset": "frozenset({{{parts}}})",
    "dict": "{{{parts}}}",
    "record": "{{{parts}}}",
    "iterator": "iter([{parts}])",
    "keyword": "{atom}={parts}",
    "attribute": "{parts}.{atom}",
    "choice": "{parts}",
    "function": "lambda *_: {parts}",
    "object": "{atom}({parts})",
    "member": "{atom}",
    "text": "{atom}",
    "receiver": "it",
    "unseen": "...",
}
_EMPTY = {"set": "set()", "frozenset": "frozenset()", "function": "lambda x, *_: x"}


def show_call(script: Term) -> str:
    """One statement a line."""
    receiver, *calls = script.parts
    start = [] if receiver == NONE else [f"it = {_show(receiver)}"]
    return "\n".join(_cut(line) for line in (*start, *map(_show, calls)))


def show_outcomes(old: Outcome, new: Outcome, found: Contrast) -> tuple[str, str]:
    """What each version does. Of long values, the stretch is shown where they part."""
    if found.aspect == "ending" or (found.aspect == "result" and old.error):
        return _ending(old), _ending(new)
    before, after = _show(found.old), _show(found.new)
    same = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    start = (min(len(before), len(after)) if same is None else same) - _CONTEXT
    if max(len(before), len(after)) > _WIDTH and start > 0:
        before, after = f"...{before[start:]}", f"...{after[start:]}"
    verbs = {"result": "returns", "printed": "prints"}
    whole, _, attribute = found.aspect.partition(".")
    verb = verbs.get(whole) or f"leaves {found.aspect.replace('self', 'it', 1)} ="
    verb += f" an object with {attribute} =" if attribute and whole in verbs else ""
    return _cut(f"{verb} {before}"), _cut(f"{verb} {after}")


def _ending(outcome: Outcome) -> str:
    if not outcome.error:
        return _cut(f"returns {_show(outcome.result)}")
    earlier = f"yields {_show(outcome.result)}, then " if outcome.result.parts else ""
    return _cut(f"{earlier}raises {outcome.error[0]}({outcome.remark!r})")


def _cut(text: str) -> str:
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."


def _show(term: Term) -> str:
    kind, atom, parts = term
    shown = [_show(part) for part in parts if part.kind != "setter"]
    if kind == "call" and parts[0].kind == "setter":
        return f"it.{parts[0].atom} = {shown[0]}"
    if kind == "call":
        return f"{shown[0]}({', '.join(shown[1:])})"
    if kind in ("name", "held"):
        return str(atom).split(":", 1 if kind == "name" else 2)[-1]
    if kind == "pair":
        return ": ".join(shown)
    if kind in _EMPTY and not parts:
        return _EMPTY[kind]
    if kind in _FORMS:
        comma = "," if kind == "tuple" and len(parts) == 1 else ""
        return _FORMS[kind].format(atom=atom, parts=", ".join(shown) + comma)
    return repr(atom.encode("latin-1", "replace") if kind == "bytes" else atom)
