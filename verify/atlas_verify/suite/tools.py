"""Whether the tool behind a command is installed. It is asked, since no output can tell: a missing
linter and a broken import of the project's own end with the same words.
"""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

from atlas_miners.roles import is_runnable_test
from atlas_verify.polygraph.tuned.commands import unittest_discovery
from atlas_verify.projects import Project
from atlas_verify.suite.results import Side
from atlas_verify.suite.workbench import Workbench

_GUESS = "python -m pytest"
_ASSIGNMENT = re.compile(r"\w+=")
_PROGRAM = re.compile(r"[\w./+-]+")
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
_NODE_RUNNERS = ("npm", "pnpm", "yarn", "bun")
# Node looks in every folder on the way up. Yarn's Plug'n'Play keeps no `node_modules`.
_UPWARDS = (
    'd=$PWD; while [ "$d" ]; do [ -f "$d/.pnp.cjs" ] || [ -e "$d/node_modules/{}" ] && exit; '
    "d=${{d%/*}}; done; "
)
_RUNS_BUILD = re.compile(r"\b(run|yarn|pnpm) build(?![\w:-])")
_USES_PYTEST = re.compile(rb"^\s*(import|from) pytest\b|^(async )?def test", re.MULTILINE)


def missing_tool(bench: Workbench, project: Project, command: str) -> str | None:
    """What must be installed before a command can start, if anything.

    What the base has and the change lacks is not missing: the change has broken it.
    """
    for tool, probe in _probes(_words(command), bench.repo.root / project.path):
        answers = (bench.run(project, probe, side) for side in (Side.CHANGE, Side.ORIGINAL))
        if all(answer.code and not answer.timed_out for answer in answers):
            return tool
    return None


def suite_command(bench: Workbench, project: Project) -> str:
    """The project's test command, made to go on after a failure and to name the tests it runs."""
    command = project.commands.get("test", "")
    python = bench.python(project)
    if python and command.split()[:1] == ["pytest"] and not python.with_name("pytest").exists():
        return f"python -m {command}"
    command = re.sub(r"\bcargo test\b(?!.*--no-fail-fast)", "cargo test --no-fail-fast", command)
    return re.sub(r"\bgo test\b(?!.* -(v|json)\b)", "go test -v", command)


def unittest_instead(bench: Workbench, project: Project, command: str) -> str | None:
    """pytest is only a guess. Where it is missing or finds nothing, unittest may do."""
    if command != _GUESS:
        return None
    for path in bench.repo.files():
        if path.endswith(".py") and project.holds(path) and is_runnable_test(path):
            with suppress(OSError):
                if _USES_PYTEST.search((bench.repo.root / path).read_bytes()):
                    return None
    discovery = unittest_discovery(bench.repo.root / project.path)
    return shlex.join(["python", "-m", "unittest", *discovery.args])


def builds_before_testing(folder: Path) -> bool:
    """Whether a package's scripts see to it that its tests run on a fresh build."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        scripts = json.loads((folder / "package.json").read_bytes())["scripts"]
        before = f"{scripts.get('pretest', '')} {scripts.get('test', '')}"
        return scripts["build"] in before or bool(_RUNS_BUILD.search(before))
    return False


def _words(command: str) -> list[str]:
    try:
        return list(dropwhile(_ASSIGNMENT.match, shlex.split(command)))
    except ValueError:
        return []


def _probes(words: list[str], folder: Path) -> list[tuple[str, str]]:
    """Each thing that the command's first program needs, and a command that fails without it."""
    if not words or not _PROGRAM.fullmatch(words[0]):
        return []
    program = words[0]
    if program in ("python", "python3") and words[1:2] == ["-m"] and words[2:]:
        module = words[2].partition(".")[0]
        return [(module, shlex.join([program, "-c", _FIND_MODULE, module]))]
    probes = [(program, f"command -v {program}")]
    if program in _NODE_RUNNERS:
        probes += _script_probes(words[-1], folder)
    elif words[:2] == ["bundle", "exec"]:
        probes.append(("the Gemfile's bundle", "bundle check"))
    elif program == "cargo" and words[1:] and words[1].isalpha():
        probes.append((f"cargo {words[1]}", f"cargo {words[1]} --help"))
    return probes


def _script_probes(script: str, folder: Path) -> Iterator[tuple[str, str]]:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        manifest = json.loads((folder / "package.json").read_bytes())
        if manifest.get("dependencies"):
            yield "node_modules", _UPWARDS.format(".") + "false"
        if _PROGRAM.fullmatch(program := _words(manifest["scripts"][script])[0]):
            yield program, _UPWARDS.format(f".bin/{program}") + f"command -v {program}"
