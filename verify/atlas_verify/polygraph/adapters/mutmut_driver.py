"""Runs mutmut 3.10 under the project's interpreter, which has nothing of Atlas.

mutmut's command line can neither keep to some lines nor say what a mutant is in the user's file, so
this script calls its `run` and listens in. It reads an order from the file named by its argument,
and appends what it learns to a log, one JSON object a line.
"""

import importlib
import json
import os
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Any

_TOKEN = re.compile(rb"[\w\x80-\xff]+|[-+*/<>=!&|^%]+|.", re.DOTALL)
_BREAK = re.compile(rb"\r\n?")


def main() -> None:
    """Carry out the order."""
    del sys.path[0]  # This folder has a module called mutmut.
    order = json.loads(Path(sys.argv[1]).read_bytes())
    if order["overlay"]:
        _lay_over(Path(order["overlay"]), Path(order["links"]))
    _configure(order["defaults"], order["lines"])
    _run(order["lines"], order["jobs"], Path(order["log"]))


def locate(source: bytes, line: int, before: bytes, after: bytes) -> tuple[int, int, bytes] | None:
    """The edit of a source that turns one of its functions, `before`, into `after`.

    The function holds `line`. Both texts have plain line ends, whatever the source has.
    """
    plain = _BREAK.sub(b"\n", source)
    plain_starts, starts = (
        [0, *accumulate(map(len, text.splitlines(keepends=True)))] for text in (plain, source)
    )
    at = plain.rfind(before, 0, plain_starts[line] - 1 + len(before))
    if at < 0 or at + len(before) <= plain_starts[line - 1] or before == after:
        return None
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    # One token at least is replaced, so that a viewer has something to mark.
    head = min(_shared(old, new), len(old) - 1)
    tail = _shared(old[head + 1 :][::-1], new[head:][::-1])

    def offset(tokens: int) -> int:
        place = at + sum(map(len, old[:tokens]))
        row = plain.count(b"\n", 0, place)
        return starts[row] + place - plain_starts[row]

    newline = b"\r\n" if b"\r\n" in source else b"\n"
    replacement = b"".join(new[head : len(new) - tail]).replace(b"\n", newline)
    return offset(head), offset(len(old) - tail), replacement


def _shared(old: list[bytes], new: list[bytes]) -> int:
    """How many tokens both begin with."""
    most = min(len(old), len(new))
    return next((n for n in range(most) if old[n] != new[n]), most)


def _module(name: str) -> Any:
    return importlib.import_module(f"mutmut.{name}")


def _lay_over(overlay: Path, links: Path) -> None:
    """Add mutmut, and only what the project lacks: the tests keep their own pytest and click."""
    links.mkdir()
    for entry in overlay.iterdir():
        name = entry.name.partition(".")[0]
        is_lacking = name.isidentifier() and name != "bin" and find_spec(name) is None
        if is_lacking or name.startswith("mutmut"):
            (links / entry.name).symlink_to(entry)
    sys.path.insert(0, str(links))
    # Mutated code imports mutmut, also in a process that a test starts.
    os.environ["PYTHONPATH"] = ":".join(filter(None, [str(links), os.environ.get("PYTHONPATH")]))


def _configure(defaults: dict[str, Any], lines: dict[str, Any]) -> None:
    """The project's settings for mutmut stand, but for where it works and what it mutates."""
    configuration = _module("configuration")
    read = configuration._config_reader()
    if read("paths_to_mutate", []):
        del defaults["source_paths"]

    def setting(key: str, default: Any) -> Any:
        value = read(key, defaults.get(key, default))
        # A new folder, so no result of the user's own runs is taken over. A spawned process would
        # not know of it.
        if key == "mutants_dir":
            return defaults[key]
        return "forkserver" if (key, value) == ("process_isolation", "spawn") else value

    configuration._config_reader = lambda: setting
    config = configuration.config()
    is_allowed = config.should_mutate
    config.should_mutate = lambda path: str(path) in lines and is_allowed(path)


def _run(lines: dict[str, Any], jobs: int, log: Path) -> None:
    mutmut = _module("__main__")
    create, register = mutmut.create_mutants, mutmut._register_mutant_result
    names: list[str] = []

    def tell(**event: object) -> None:
        with log.open("a", encoding="utf-8") as opened:
            opened.write(json.dumps(event) + "\n")

    def tell_status(name: str, code: int | None) -> None:
        reached = mutmut.state().tests_by_mangled_function_name
        tests = sorted(reached.get(mutmut.mangled_name_from_mutant_name(name), ()))
        status = mutmut.status_by_exit_code[code]
        ran = len(mutmut.state().duration_by_test)
        tell(name=name, status=status, tests=tests if status == "survived" else [], suite=ran)

    def create_and_choose(children: int) -> Any:
        created = create(children)
        for path in mutmut.walk_mutatable_files():
            for mutant in _mutants(path, lines[str(path)]):
                names.append(mutant["name"])
                tell(**mutant)
        tell(made=len(names))
        if not names:  # To mutmut, no names means every mutant.
            raise SystemExit(0)
        return created

    def register_and_tell(result: Any, data: Any) -> None:
        register(result, data)
        tell_status(result.mutant_name, result.exit_code)

    mutmut.create_mutants, mutmut._register_mutant_result = create_and_choose, register_and_tell
    mutmut._run(names, jobs)
    for _, name, code in mutmut.collect_source_file_mutation_data(mutant_names=names)[0]:
        tell_status(name, code)


def _mutants(path: Path, wanted: list[int] | None) -> Iterator[dict[str, Any]]:
    """Those of a file that start on a wanted line. One that cannot be placed has no edit."""
    data, keys = _module("mutation.data"), _module("utils.format_utils")
    known = data.SourceFileMutationData(path=path)
    known.load()
    index, source = data.MutantLineSpans.load(path), path.read_bytes()
    generated = index.mutants_path.read_bytes().splitlines(keepends=True)

    def function(generated_name: str, name: str) -> bytes:
        span = index.span_by_function_name[generated_name]
        text = b"".join(generated[span.start - 1 : span.end])
        return name.encode() + text.partition(generated_name.encode())[2].rstrip()

    for key, span in known.source_span_by_key.items():
        if wanted is None or any(span.start_line <= line <= span.end_line for line in wanted):
            name, _ = keys.orig_function_and_class_names_from_key(key)
            texts = _module("mutation.diff_apply").generated_function_names(key)
            edit = locate(source, span.start_line, *(function(each, name) for each in texts))
            line = source.count(b"\n", 0, edit[0]) + 1 if edit else span.start_line
            if wanted is None or line in wanted or not edit:
                placed = edit and (edit[0], edit[1], edit[2].decode())
                yield {"name": key, "path": str(path), "line": line, "edit": placed}


if __name__ == "__main__":
    main()
