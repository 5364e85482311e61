"""What the bodies of one Ruby class or module define."""

from dataclasses import dataclass, field, replace

from atlas_verify.api_surface.declared import signature_of
from atlas_verify.api_surface.outline import Declaration
from atlas_verify.api_surface.symbols import Kind, Parameter, Passing, Signature, Symbol

_VISIBILITIES = ("public", "protected", "private", "module_function")
_ACCESSORS = {
    "attr": ("",),
    "attr_reader": ("",),
    "attr_writer": ("=",),
    "attr_accessor": ("", "="),
}
_CALLED_BY_RUBY = {
    *("inspect", "to_s", "hash", "==", "eql?", "method_missing", "respond_to_missing?"),
    *("initialize_copy", "self.included", "self.extended", "self.inherited", "self.new"),
}
STATIC = "self."
"""What stands before the name of a class method."""


@dataclass
class Table:
    """The members of a class, as Ruby fills them in from top to bottom."""

    named: dict[str, Symbol] = field(default_factory=dict)
    ancestors: list[tuple[str, str]] = field(default_factory=list)
    """Each with the prefix that its methods get here."""

    def read(self, path: str, body: Declaration, prefix: str) -> None:
        self.ancestors += [(base, "") for base in body.all("base")]
        mode = "public"
        for each in body.inner:
            if each.role == "singleton":
                self.read(path, each, STATIC)
            elif each.role != "call":
                self._define(path, each, prefix, mode)
            elif each["name"] in _VISIBILITIES and not each.inner and not each["argument"]:
                mode = each["name"] if each.text == each["name"] else mode
            else:
                self._call(path, each, prefix, mode)

    def _define(self, path: str, found: Declaration, prefix: str, mode: str) -> None:
        name = found["name"].lstrip(":")
        if found.role == "constant":
            kind = Kind.UNKNOWN if "forwarded" in found.marks else Kind.VALUE
            public = "hidden" not in found.marks
            self.named[name] = Symbol(name, kind, path, found.line, public, value=found["value"])
        elif found.role == "alias":
            self._alias(path, found, prefix + name, prefix + found["target"].lstrip(":"))
        elif found.role == "function":
            if "static" in found.marks:
                prefix, mode = STATIC, "public"
            self._method(path, found, prefix + name, mode, _signature(found))

    def _call(self, path: str, call: Declaration, prefix: str, mode: str) -> None:
        verb, names = call["name"], [each.strip(":'\"") for each in call.all("argument")]
        for inner in call.inner:
            names += [inner["name"]] if inner.role == "function" else []
            if inner.role == "call":
                self._call(path, inner, prefix, verb if verb in _VISIBILITIES else mode)
            else:
                self._define(path, inner, prefix, mode)
        if verb == "alias_method" and len(names) == 2:
            self._alias(path, call, prefix + names[0], prefix + names[1])
        for name in names:
            if verb in ("include", "prepend", "extend") and name != "self":
                self.ancestors.append((name, STATIC if verb == "extend" else prefix))
            elif verb in _VISIBILITIES or verb.startswith("private_"):
                self._expose(
                    STATIC + name if verb.endswith("class_method") else prefix + name, verb
                )
            for end in _ACCESSORS.get(verb, ()):
                signature = Signature((Parameter("value"),) if end else ())
                self._method(path, call, prefix + name + end, mode, signature)

    def _method(
        self, path: str, found: Declaration, name: str, mode: str, signature: Signature
    ) -> None:
        doubt = "Ruby itself calls it" if name in _CALLED_BY_RUBY else ""
        doubt = "it is marked as no API" if "hidden" in found.marks else doubt
        self.named[name] = Symbol(name, Kind.FUNCTION, path, found.line, True, doubt, (signature,))
        self._expose(name, mode)

    def _alias(self, path: str, found: Declaration, name: str, target: str) -> None:
        known = self.named.get(target) or Symbol(name, Kind.UNKNOWN, path)
        self.named[name] = replace(known, name=name, path=path, line=found.line)

    def _expose(self, name: str, mode: str) -> None:
        if symbol := self.named.get(name):
            public = mode in ("public", "module_function") or name == "initialize"
            self.named[name] = replace(symbol, public=public and not name.startswith("_"))
            if mode == "module_function":
                self.named[STATIC + name] = self.named[name]


def is_understood(call: Declaration) -> bool:
    """Whether `Table` knows all that a call defines."""
    return call["name"] in (*_VISIBILITIES, *_ACCESSORS, "alias_method", "require")


def _signature(method: Declaration) -> Signature:
    signature = signature_of(method)
    if any("forward" in each.marks for each in method.inner):
        return Signature((*signature.parameters, Parameter("", Passing.KEYWORD_REST, False)))
    return signature
