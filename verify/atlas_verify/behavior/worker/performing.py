"""Building the objects of one script, making its call and describing what came of it."""

from __future__ import annotations

import contextlib
import dis
import inspect
import io
import pickle
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

from .guard import EffectError, Guard
from .observing import MAX_YIELDED, Observer
from .shapes import Shapes
from .terms import COLLECTIONS, NONE, SCALARS, Term, is_project_file, look_up

_RAISE = dis.opmap["RAISE_VARARGS"]
_NO_PROMISE = (AssertionError, NotImplementedError)


class Performance:
    """One script, performed once."""

    def __init__(self, root: str, guard: Guard, pickles: Mapping[str, str]) -> None:
        self._root = root
        self._guard = guard
        self._pickles = pickles
        self._held: dict[str, list[Any]] = {}
        self._receiver: Any = None

    def run(self, script: Term, files: Mapping[str, str]) -> dict[str, Any]:
        """The fields of an outcome."""
        guard = self._guard
        with contextlib.redirect_stdout(_stream()), guard.watching(files):
            try:
                outcome = self._perform(script)
            except BaseException as error:
                outcome = {"ending": "unbuilt", "remark": repr(error)[:200]}
        if guard.effect:
            return {"ending": "effect", "remark": guard.effect}
        return {**outcome, "chance": guard.chance, "lines": list(guard.lines)}

    def _perform(self, script: Term) -> dict[str, Any]:
        receiver, *steps, last = script.parts
        self._receiver = self._build(receiver)
        for step in steps:
            self._settle(self._build(step), [])
        action, given = self._prepare(last)
        given = {n: v for n, v in {"self": self._receiver, **given}.items() if _can_change(v)}
        before = self._fingerprints(given)
        printed = _stream()
        with contextlib.redirect_stdout(printed):
            outcome, result = self._attempt(action)
        after = self._fingerprints({**given, "result": result})
        state = (Term("keyword", n, (Observer(self._root).see(v),)) for n, v in given.items())
        return {
            "result": Observer(self._root).see(result),
            "printed": Observer(self._root).see(printed.buffer.getvalue().decode(errors="replace")),
            "state": Term("object", "", tuple(state)),
            "mutated": [name for name in given if before[name] != after[name]],
            "hidden": after["self" if "self" in given else "result"],
            "closure": self._closure(result),
            **outcome,
        }

    def _closure(self, result: Any) -> Term | None:
        """The signature of a function that the call has made."""
        if inspect.isfunction(result) and is_project_file(result.__code__.co_filename, self._root):
            with self._guard.looking_away(), contextlib.suppress(ValueError):
                return Shapes(self._root).signature(result, NONE)
        return None

    def _prepare(self, last: Term) -> tuple[Callable[[], Any], dict[str, Any]]:
        """The call, ready to be made, and its arguments by the names under which they are shown."""
        if last.kind != "call":
            return partial(self._build, last), {}
        callee = self._build(last.parts[0])
        args, keywords = self._arguments(last.parts[1:])
        numbered = {f"argument {number}": each for number, each in enumerate(args, 1)}
        return partial(callee, *args, **keywords), {**numbered, **keywords}

    def _attempt(self, action: Callable[[], Any]) -> tuple[dict[str, Any], Any]:
        yielded: list[Any] = []
        try:
            return {"ending": "returned"}, self._settle(action(), yielded)
        except EffectError:
            raise
        except (RecursionError, MemoryError):
            return {"ending": "endless"}, None
        except BaseException as error:
            outcome = {
                "ending": "raised" if self._was_meant(error) else "crashed",
                "error": [kind.__name__ for kind in type(error).__mro__],
                "remark": _message(error),
            }
            code = error.code if isinstance(error, SystemExit) else None
            return outcome, yielded or (code if isinstance(code, int) else None)

    def _settle(self, value: Any, yielded: list[Any]) -> Any:
        """Run what a call has only promised: a coroutine, a generator or a context manager."""
        if inspect.iscoroutine(value):
            value = self._await(value)
        if inspect.isasyncgen(value):
            self._await(_drain(value, yielded))
        elif isinstance(value, contextlib._GeneratorContextManager):
            with value as entered:
                yielded.append(entered)
        elif isinstance(value, Iterator) and not isinstance(value, io.IOBase):
            yielded.extend(islice(value, MAX_YIELDED))
        else:
            return value
        return iter(yielded)

    def _await(self, coroutine: Any) -> Any:
        with self._guard.stopping_effects(False), self._guard.looking_away():
            from .event_loop import HastyLoop

            loop = HastyLoop()  # It opens sockets of its own.
        with contextlib.closing(loop):
            return loop.run_until_complete(coroutine)

    def _was_meant(self, error: BaseException) -> bool:
        """Whether the project has a `raise` for it. A failed `assert` means bad input."""
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        if trace is None or isinstance(error, (SystemExit, *_NO_PROMISE)):
            return isinstance(error, SystemExit)
        code = trace.tb_frame.f_code
        is_ours = is_project_file(code.co_filename, self._root)
        return is_ours and code.co_code[trace.tb_lasti] == _RAISE

    def _fingerprints(self, values: Mapping[str, Any]) -> dict[str, int]:
        with self._guard.looking_away():
            return {n: hash(repr(Observer(self._root, raw=True).see(v))) for n, v in values.items()}

    def _arguments(self, terms: tuple[Term, ...]) -> tuple[list[Any], dict[str, Any]]:
        args = [self._build(term) for term in terms if term.kind != "keyword"]
        return args, {t.atom: self._build(t.parts[0]) for t in terms if t.kind == "keyword"}

    def _build(self, term: Term) -> Any:
        kind, atom, parts = term
        if kind == "call":
            return self._prepare(term)[0]()
        built = [self._build(part) for part in parts]
        if kind in COLLECTIONS:
            return COLLECTIONS[kind](built)
        makers: dict[str, Callable[[], Any]] = {
            "bytes": lambda: atom.encode("latin-1"),
            "pair": lambda: built,
            "dict": lambda: dict(built),
            "record": lambda: dict(built),
            "iterator": lambda: iter(built),
            "choice": lambda: built[0],
            "function": lambda: lambda *args, **keywords: built[0] if built else args[0],
            "attribute": lambda: getattr(built[0], atom),
            "setter": lambda: partial(setattr, built[0], atom),
            "receiver": lambda: self._receiver,
            "name": lambda: look_up(atom),
            "held": lambda: self._unpickle(*atom.split(":")[:2]),
        }
        return makers[kind]() if kind in makers else atom

    def _unpickle(self, key: str, index: str) -> Any:
        if key not in self._held:
            self._held[key] = pickle.loads(b64decode(self._pickles[key]))
        return self._held[key][int(index)]


def _stream() -> io.TextIOWrapper[io.BytesIO]:
    return io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", write_through=True)


def _can_change(value: Any) -> bool:
    """How far an iterator was read is left to each version."""
    is_iterator = isinstance(value, Iterator) and type(value).__module__ == "builtins"
    return type(value) not in SCALARS and not is_iterator


def _message(error: BaseException) -> str:
    with contextlib.suppress(Exception):
        return str(error)[:200]
    return ""


async def _drain(generator: Any, yielded: list[Any]) -> None:
    async for each in generator:
        yielded.append(each)
        if len(yielded) == MAX_YIELDED:
            break
