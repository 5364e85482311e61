"""What holds for every command."""

import os
import pty
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd import __version__
from atlasd.cli.boundary import guarded
from atlasd.cli.main import COMMANDS
from atlasd.text import printable
from tests.builder import ATLAS, run


def in_terminal(repository, *args, typed=b"", env=None):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = {**os.environ, **(env or {})}
    subprocess.run([ATLAS, *args], cwd=repository.root, env=env, timeout=60, **streams)
    return os.read(ours, 65536).decode()


def test_the_help_groups_the_commands_and_imports_none_of_them(tmp_path):
    result = run(sys.executable, "-X", "importtime", "-m", "atlasd", "--help", cwd=tmp_path)
    assert all(f"{title}:" in result.out for title in COMMANDS)
    assert "atlasd.cli.main" in result.err
    assert not [
        name for name in ("atlasd.cli.commands", "apsw", "jsonschema") if name in result.err
    ]
    assert run(ATLAS, "--version", cwd=tmp_path).out == f"atlas {__version__}\n"


def test_a_mistyped_command_gets_a_suggestion(repository):
    assert "'search'" in repository.atlas("serch", code=2).err.partition("Did you mean")[2]


@pytest.mark.parametrize("command", ["init --yes", "status", "sync", "receipts", "daemon start"])
def test_outside_a_repository_the_fix_is_named(tmp_path, command):
    env = {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}
    assert "`git init`" in run(ATLAS, *command.split(), cwd=tmp_path, env=env, code=2).err


def test_without_git_the_fix_is_named(repository):
    assert "Install git" in repository.atlas("status", env={"PATH": "/nowhere"}, code=3).err


def test_a_closed_pipe_ends_a_command_quietly(repository):
    reader, writer = os.pipe()
    os.close(reader)
    for args in (["--help"], ["config", "show"]):
        done = subprocess.run(
            [ATLAS, *args], cwd=repository.root, stdout=writer, stderr=subprocess.PIPE
        )
        assert (done.returncode, done.stderr) == (141, b"")


def test_colour_is_for_terminals_and_no_color_turns_it_off(repository):
    assert "\x1b[" in in_terminal(repository, "config", "validate")
    assert "\x1b[" not in in_terminal(repository, "config", "validate", env={"NO_COLOR": "1"})
    assert "\x1b[" not in repository.atlas("config", "validate").out


def test_in_a_terminal_a_question_is_asked_and_no_means_no(repository):
    assert "Left git's hooks alone" in in_terminal(repository, "init", typed=b"n\n\n")
    assert not repository.config["receipts"]["automatic"]
    assert "hook is installed" in in_terminal(repository, "init", typed=b"\n")


def test_bash_completes_commands_and_options(repository):
    script = (
        'eval "$(atlas completion bash)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
        '_atlas_completion atlas; echo "${COMPREPLY[@]}"'
    )
    env = {"PATH": f"{os.path.dirname(ATLAS)}:{os.environ['PATH']}"}

    def completed(*words):
        return run("bash", "-c", script, "-", "atlas", *words, cwd=repository.root, env=env).out

    assert completed("da") == "daemon\n"
    assert completed("daemon", "start", "--f") == "--foreground\n"


def test_a_bug_is_one_message_and_its_traceback_goes_to_a_file(home, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert guarded(lambda: 1 // 0) == 3
    assert "Traceback" not in capsys.readouterr().err
    assert "ZeroDivisionError" in (home / ".atlas/crash.log").read_text()


@given(st.text(st.characters(max_codepoint=0xE000)))
def test_no_text_can_command_the_terminal(text):
    shown = printable(text).encode()
    assert not set(shown) & (set(range(32)) - set(b"\t\n"))


needs_mounts = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap makes the mounts")


def mounted(repository, mount, script):
    """Run a shell script while the repository's state folder is mounted in some way."""
    command = ["bwrap", "--dev-bind", "/", "/", *mount, "sh", "-c", script, ATLAS]
    return run(*command, cwd=repository.root, code=3).err


@needs_mounts
@pytest.mark.parametrize("free_kilobytes", [0, 40])
def test_a_full_disk_is_told_with_its_fix(repository, free_kilobytes):
    repository.commit({"a.py": "def a(): pass\n"})
    (state := repository.repo.state_dir).mkdir()
    fill = f"head -c {(400 - free_kilobytes) * 1024} /dev/zero > .git/atlas/filler"
    err = mounted(repository, ["--size", "409600", "--tmpfs", state], f'{fill}; "$0" init --yes')
    assert "space" in err.splitlines()[-1]
    assert "Traceback" not in err


@needs_mounts
@pytest.mark.parametrize("command", ["init --yes", "sync", "daemon start"])
def test_a_read_only_repository_is_told_with_its_fix(repository, command):
    repository.commit({"a.py": "def a(): pass\n"})
    err = mounted(repository, ["--ro-bind", repository.root, repository.root], f'"$0" {command}')
    assert "its disk is not read-only" in err.splitlines()[-1]
