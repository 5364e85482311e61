"""The same idea has the same name in every command. CONTRIBUTING.md lists the names."""

import json
import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import click
import pytest

from atlas_store.errors import Exit
from atlasd.cli.main import run
from atlasd.cli.options import as_of_option, since_option
from atlasd.cli.output import print_json
from tools.references import every_command, examples_of

SHORT = {"--yes": "-y", "--limit": "-n", "--out": "-o", "--jobs": "-j"}
METAVARS = {
    *("N", "USD", "SECONDS", "DATE", "REV", "FILE", "DIR", "PATH", "PEM", "GLOB", "NAME", "ID"),
    *("ROLE", "TEXT", "COMMAND", "ADDRESS", "EMAIL", "HASH", "I/N", "NAME,...", "CLAIM,..."),
    *("FINGERPRINT_OR_NAME", "[FILE]"),
}
SYNONYMS = {"--output", "--count", "--top", "--replace", "--overwrite", "--again", "--workers"}
VERB_SYNONYMS = {"ls", "rm", "get", "view", "create", "info", "restore"}
# These are switches in one command and take a value in another, or take other values.
OF_TWO_KINDS = {"--author", "--check", "--model"}
WITHOUT_JSON = {
    # They act, or print a format of their own.
    *("init", "uninstall", "hook", "completion", "mcp serve", "skills new", "agents new"),
    *("keys export", "keys revoke", "keys rotate", "keys trust", "config set", "config unset"),
    *("daemon logs", "daemon restart", "daemon start", "daemon stop", "daemon unit"),
    *("jobs cancel", "jobs follow", "coach dismiss"),
}


@pytest.fixture(scope="module")
def commands():
    return dict(every_command())


@pytest.fixture(scope="module")
def options(commands):
    """`g commit` is left out: its options are git's."""
    return [
        (name, max(param.opts, key=len), param)
        for name, command in commands.items()
        for param in command.params
        if isinstance(param, click.Option) and not param.hidden and name != "atlas g commit"
    ]


def test_every_example_is_of_its_command_and_parses(commands):
    for name, command in commands.items():
        lines = [line for line in examples_of(command) if name in line]
        assert lines, f"{name} has no example"
        for line in lines if not isinstance(command, click.Group) else ():
            typed = re.sub(r'^eval "\$\((.*)\)"', r"\1", line).partition(name)[2]
            words = takewhile(lambda word: word not in ("|", ">"), shlex.split(typed, True))
            command.make_parser(click.Context(command)).parse_args([*words])


def test_every_option_is_explained_and_its_value_named(options):
    unexplained = [(name, flag) for name, flag, option in options if "." not in (option.help or "")]
    assert not unexplained, str(unexplained)
    takes_text = [
        each for each in options if not (each[2].is_flag or each[2].type.name == "choice")
    ]
    assert [(name, flag) for name, flag, o in takes_text if o.metavar not in METAVARS] == []


def test_a_flag_takes_the_same_kind_of_value_everywhere(options):
    kinds = defaultdict(dict)
    for name, flag, option in options:
        kinds[flag]["switch" if option.is_flag else option.metavar] = name
    assert {f: k for f, k in kinds.items() if len(k) > 1 and f not in OF_TWO_KINDS} == {}


def test_a_short_flag_goes_with_its_long_one_everywhere(options):
    lacking = [(name, f) for name, f, o in options if f in SHORT and SHORT[f] not in o.opts]
    assert not lacking, str(lacking)
    shorts = [short for _, short in {(f, s) for _, f, o in options for s in o.opts if s != f}]
    assert sorted(shorts) == sorted(set(shorts))


def test_no_flag_or_verb_is_another_word_for_one_that_exists(commands, options):
    assert [(name, flag) for name, flag, _ in options if flag in SYNONYMS] == []
    assert [name for name in commands if name.split()[-1] in VERB_SYNONYMS] == []


def test_every_query_has_json_and_every_command_takes_yes(commands):
    def lacking(flag):
        return {
            name.removeprefix("atlas ")
            for name, command in commands.items()
            if not isinstance(command, click.Group)
            and not any(flag in param.opts for param in command.params)
        }

    assert lacking("--json") - WITHOUT_JSON == set()
    assert lacking("--yes") == set()


def test_help_is_also_a_word_and_cuts_no_summary_short(capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert run(["help", "models"]) == 0
    assert "its fingerprint." in " ".join(capsys.readouterr().out.split())


def test_a_date_is_a_day_a_time_or_so_many_days_ago():
    command = click.command()(since_option("From.")(as_of_option("Until.")(lambda **both: both)))

    def read(text):
        return command(["--since", text, "--as-of", text], standalone_mode=False)

    assert read("2020-03-31")["since"] == datetime(2020, 3, 31, tzinfo=UTC)
    assert read("2020-03-31")["as_of"] == datetime(2020, 3, 31, 23, 59, 59, 999999, UTC)
    assert set(read("2020-03-31T09:00+01:00").values()) == {datetime(2020, 3, 31, 8, tzinfo=UTC)}
    assert read("30d")["since"] <= datetime.now(UTC) - timedelta(days=30) < read("29d")["since"]
    for wrong in ("March", "2020-13-01", "-3d", "9999-01-01"):
        with pytest.raises(click.BadParameter):
            read(wrong)


def test_a_moment_in_json_is_a_time_in_utc(capsys):
    @dataclass
    class Record:
        at: float
        ended_at: float | None
        format: int

    print_json(Record(86400.5, None, 1))
    expected = {"at": "1970-01-02T00:00:00+00:00", "ended_at": None, "format": 1}
    assert json.loads(capsys.readouterr().out) == expected


def fields_of(value):
    for name, each in value.items() if isinstance(value, dict) else ():
        yield name, each
        yield from fields_of(each)
    for each in value if isinstance(value, list) else ():
        yield from fields_of(each)


@pytest.mark.slow
def test_every_list_and_status_answers_with_an_object_in_the_usual_words(
    commands, repository, capsys, monkeypatch
):
    repository.commit({"shop.py": "def total():\n    return 1\n"})
    repository.commit({"shop.py": "def total():\n    return 2\n"}, message="Fix the total")
    monkeypatch.chdir(repository.root)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    lines = [name.split()[1:] for name in commands if name.endswith((" list", " status", " log"))]
    lines += map(str.split, ("scars", "trust", "stats", "why shop.py", "graph", "connect", "coach"))
    for words in lines:
        code, out = run([*words, "--json"]), capsys.readouterr().out
        if code == Exit.USAGE:  # It asks about a thing of which there is none yet.
            assert not out, words
            continue
        document = json.loads(out)
        assert isinstance(document, dict), words
        for name, value in fields_of(document):
            assert not re.fullmatch(r"is_.*|cost|cost_usd|timestamp|[a-z]+[A-Z].*", name), words
            assert not (f"_{name}".endswith("_at") and isinstance(value, int | float)), words
