"""Python functions, and the constructors that a dataclass is given, as symbols."""

from collections.abc import Iterable, Sequence

import griffe

from atlas_verify.api_surface.symbols import REQUIRED, Kind, Parameter, Passing, Signature, Symbol

_PASSING = {
    griffe.ParameterKind.positional_only: Passing.POSITION,
    griffe.ParameterKind.positional_or_keyword: Passing.EITHER,
    griffe.ParameterKind.keyword_only: Passing.KEYWORD,
    griffe.ParameterKind.var_positional: Passing.REST,
    griffe.ParameterKind.var_keyword: Passing.KEYWORD_REST,
}
_CALLED_BY_USERS = ("__init__", "__new__", "__call__")
_TRANSPARENT = {
    *("staticmethod", "classmethod", "abstractmethod", "overload", "override", "final"),
    *("cache", "lru_cache", "deprecated"),
}
_CALLED_BY_A_FRAMEWORK = {
    *("command", "group", "option", "argument", "fixture", "hookimpl", "receiver"),
    *("route", "get", "post", "put", "patch", "delete"),
}
_FIELD_MAKERS = {"field", "ib", "attrib", "Field"}


def function_symbol(variants: Sequence[griffe.Function], path: str) -> Symbol:
    """A function with each way in which it is defined. Overloads count only in a stub."""
    real = [each for each in variants if "overload" not in decorators_of(each)] or variants
    last = real[-1]
    decorators = decorators_of(last)
    line = (last.decorators[-1].endlineno or 0) + 1 if last.decorators else last.lineno or 1
    if any(name.endswith("property") for name in decorators):
        return Symbol(last.name, Kind.PROPERTY, path, line)
    marks = {f"@{name}" for name in decorators - _TRANSPARENT} | (last.labels & {"async"})
    if decorators & {"staticmethod", "classmethod"}:
        marks.add("static")
    if "abstractmethod" in decorators:
        marks.add(REQUIRED)
    doubt = "a framework calls it" if decorators & _CALLED_BY_A_FRAMEWORK else ""
    signatures = tuple(dict.fromkeys(map(_signature, real)))
    return Symbol(
        last.name, Kind.FUNCTION, path, line, True, doubt, signatures, marks=frozenset(marks)
    )


def decorators_of(definition: griffe.Function | griffe.Class) -> set[str]:
    """The last part of each decorator's name."""
    return {each.callable_path.rpartition(".")[2] for each in definition.decorators}


def is_record(cls: griffe.Class) -> bool:
    """Whether a class is given a constructor that takes its annotated fields."""
    made = decorators_of(cls) & {"dataclass", "define", "frozen", "mutable"}
    is_tuple = any(str(base).endswith("NamedTuple") for base in cls.bases)
    return is_tuple or (bool(made) and not _has_option(cls, "init=False"))


def record_signature(records: Iterable[griffe.Class]) -> Signature:
    """The constructor made from the fields of some classes, the furthest base first."""
    fields: dict[str, Parameter] = {}
    for cls in records:
        by_name = _has_option(cls, "kw_only=True")
        for name, member in cls.members.items():
            if not isinstance(member, griffe.Attribute) or not member.annotation:
                continue
            if str(member.annotation).endswith("KW_ONLY"):
                by_name = True
            elif "instance-attribute" in member.labels and "init=False" not in str(member.value):
                fields[name] = _field(member, by_name=by_name)
    return Signature(tuple(fields.values()))


def _field(member: griffe.Attribute, *, by_name: bool) -> Parameter:
    value = str(member.value or "")
    is_made = value.partition("(")[0].rpartition(".")[2] in _FIELD_MAKERS
    required = not value or (is_made and "default" not in value and "factory" not in value)
    passing = Passing.KEYWORD if by_name or "kw_only=True" in value else Passing.EITHER
    return Parameter(member.name, passing, required)


def _has_option(cls: griffe.Class, option: str) -> bool:
    return any(option in str(each.value) for each in cls.decorators)


def _signature(function: griffe.Function) -> Signature:
    given = list(function.parameters)
    is_bound = (
        function.parent and function.parent.is_class and "staticmethod" not in function.labels
    )
    if is_bound and given and given[0].kind is not griffe.ParameterKind.var_positional:
        del given[0]
    is_operator = function.name.endswith("__") and function.name not in _CALLED_BY_USERS
    return Signature(tuple(_parameter(each, is_operator=is_operator) for each in given))


def _parameter(given: griffe.Parameter, *, is_operator: bool) -> Parameter:
    passing = _PASSING[given.kind or griffe.ParameterKind.positional_or_keyword]
    if passing is Passing.EITHER and (is_operator or given.name.startswith("__")):
        passing = Passing.POSITION
    default = "" if given.default is None else str(given.default)
    return Parameter(given.name, passing, given.required, default=default.removeprefix("..."))
