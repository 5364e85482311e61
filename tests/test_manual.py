"""The manual and the messages speak of the commands that there are."""

import ast
import re
import sys
from pathlib import Path

import click
import pytest

from atlasd.cli.main import atlas
from tests.builder import run
from tools.references import PAGES, every_command

ROOT = Path(__file__).parent.parent
SOURCES = ("atlasd", "miners", "receipts", "store", "verify")
MENTION = re.compile(r"`atlas ([^`]+)`|^[ \t]*(?:\$ )?atlas (.+)", re.MULTILINE)
ADVICE = re.compile(r"\b(?:[Pp]ass|[Aa]dd|[Rr]aise|[Ww]ith|[Ww]ithout|or) (--[a-z][a-z-]+)")


@pytest.fixture(scope="module")
def commands():
    return {"atlas": atlas, **dict(every_command(hidden=True))}


@pytest.fixture(scope="module")
def messages():
    """Each text in the source, with `X` for what is filled in."""

    def texts(node):
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "X" for p in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
                yield from texts(child)

    files = {path: path.read_text() for name in SOURCES for path in (ROOT / name).rglob("*.py")}
    return [
        (path.name, text)
        for path, source in files.items()
        if "atlas " in source or ADVICE.search(source)
        for text in texts(ast.parse(source))
    ]


def flags_of(command):
    return {"--help", *(f for each in command.params for f in (*each.opts, *each.secondary_opts))}


def unknown_in(commands, line):
    """The words of a command line that name no command, or no flag of it."""
    line = re.split(r" (?:\| |&& |> |# )|[;)]", re.sub(r"\"[^\"]*\"|'[^']*'", "X", line))[0]
    words, names = line.replace("\\|", "|").split(), ["atlas"]
    while words and re.fullmatch(r"[a-z][a-z|-]*", words[0]):
        group = commands[names[0]]
        longer = [f"{names[0]} {word}" for word in words.pop(0).split("|")]
        if all(name in commands for name in longer):
            names = longer
        elif isinstance(group, click.Group) and not any(
            isinstance(each, click.Argument) for each in group.params
        ):
            return [name for name in longer if name not in commands]
        else:
            break
    if names == ["atlas"] and words[:1] == ["X"]:
        names = list(commands)
    known = {flag for name in names for flag in flags_of(commands[name])}
    return [flag for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]*", line) if flag not in known]


def test_a_wrong_command_or_flag_would_be_noticed(commands):
    assert unknown_in(commands, "serach x") == ["atlas serach"]
    assert unknown_in(commands, "daemon start|halt") == ["atlas daemon halt"]
    assert unknown_in(commands, "scars src --all --top 3 | head --lines 2") == ["--top"]


def test_every_command_and_flag_in_the_docs_and_in_messages_exists(commands, messages):
    patterns = ("*.md", "*.yml", "docs/**/*.md", "configs/**/*.*", "schemas/**/*.json")
    files = [path for pattern in patterns for path in ROOT.glob(pattern) if path.suffix != ".pyc"]
    texts = [*((path.name, path.read_text()) for path in files), *messages]
    wrong = [
        (name, line, unknown)
        for name, text in texts
        for line in map("".join, MENTION.findall(text))
        if not line.startswith("help") and (unknown := unknown_in(commands, line))
    ]
    assert not wrong, "\n".join(map(str, wrong))


def test_every_flag_that_a_message_advises_exists(commands, messages):
    known = {flag for command in commands.values() for flag in flags_of(command)}
    advised = {(name, flag) for name, text in messages for flag in ADVICE.findall(text)}
    assert {each for each in advised if each[1] not in known} == set()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_references_are_current(path):
    is_current = path.read_text(encoding="utf-8") == PAGES[path]()
    assert is_current, f"{path.name} is stale. Run `make docs`."


@pytest.mark.slow
def test_the_picture_can_be_drawn_again_and_loads_nothing():
    drawn = run(sys.executable, "-c", "from tools import picture; print(picture.draw())", cwd=ROOT)
    assert re.findall("UNTRUSTED|PASSED", drawn.out) == ["UNTRUSTED", "PASSED"]
    assert "https:" not in drawn.out
