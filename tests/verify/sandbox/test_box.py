"""Every guard is tried on files and servers that the test itself makes."""

import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from atlas_store.locks import is_locked
from atlas_verify.sandbox import Kind, Sandbox, probe
from atlas_verify.sandbox.processes import KEPT_BYTES
from tests.builder import eventually

PYTHON = Path(sys.executable)
needs_bubblewrap = pytest.mark.skipif(probe().kind is not Kind.BUBBLEWRAP, reason=probe().reason)
both_ways = pytest.mark.parametrize("settings", ["{}", "{enabled: false}"], ids=["on", "off"])
HOLD_LOCK = """
import fcntl, os, sys, time
if os.fork() == 0:
    os.setpgid(0, 0)
    file = open(sys.argv[1], "w")
    fcntl.flock(file, fcntl.LOCK_EX)
time.sleep(100)
"""


def sandbox(repository, settings="{}", **options):
    repository.write({".git/atlas/config.yaml": f"sandbox: {settings}\n"})
    return Sandbox.create(repository.repo, repository.config, programs=[PYTHON], **options)


def shell(box, repository, script, *arguments, seconds=60):
    return box.run(["sh", "-c", script, "sh", *arguments], cwd=repository.root, seconds=seconds)


def python(box, repository, code):
    return box.run([PYTHON, "-I", "-S", "-c", code], cwd=repository.root, seconds=60)


@pytest.fixture
def server():
    """A listener on loopback that answers in capitals. Gives its port."""

    def answer():
        try:
            with listener.accept()[0] as connection:
                connection.sendall(connection.makefile("rb").read().upper())
        except OSError:
            pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        yield listener.getsockname()[1]


def call(port):
    return (
        f"import socket; s = socket.create_connection(('127.0.0.1', {port}));"
        "s.sendall(b'ping'); s.shutdown(socket.SHUT_WR); print(s.recv(9).decode())"
    )


@both_ways
def test_a_program_gets_its_input_and_gives_its_output_and_code(repository, settings):
    done = sandbox(repository, settings).run(
        ["sh", "-c", 'cat; echo "$GIVEN" >&2; pwd; exit 7'],
        cwd=repository.root,
        seconds=60,
        stdin=b"in\n",
        env={"GIVEN": "$(not run)"},
    )
    assert (done.code, done.timed_out) == (7, False)
    assert done.output == f"in\n$(not run)\n{repository.root}\n"


@both_ways
def test_a_program_can_be_ended_by_its_own_signal(repository, settings):
    done = shell(sandbox(repository, settings), repository, "kill -s TERM $$; sleep 1000")
    assert done.code == 128 + signal.SIGTERM


@both_ways
def test_the_processor_time_of_a_program_counts_as_that_of_a_child(repository, settings):
    box, before = sandbox(repository, settings), os.times()
    python(box, repository, "import time\nwhile time.process_time() < 0.1: pass")
    assert sum(os.times()[2:4]) - sum(before[2:4]) > 0.05


@both_ways
def test_a_missing_program_is_a_failed_run(repository, settings):
    done = sandbox(repository, settings).run(["no-such"], cwd=repository.root, seconds=60)
    assert done.code == 127
    assert "no-such" in done.output


def test_a_runtimes_advice_on_debugging_is_not_blamed_on_the_sandbox(repository, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    panic = "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace"
    assert sandbox(repository, "{}").explain(panic) is None


@both_ways
def test_secrets_stay_out_of_the_environment_unless_granted(repository, monkeypatch, settings):
    monkeypatch.setenv("SHOP_TOKEN", "dummy")
    done = shell(box := sandbox(repository, settings), repository, "env")
    assert "dummy" not in done.output
    assert "ATLAS_HOME" not in done.output
    assert "SHOP_TOKEN (grant with `sandbox.variables`)" in box.explain("KeyError: 'SHOP_TOKEN'")
    granted = sandbox(repository, "{variables: [SHOP_TOKEN, MODE=a=b, UNSET]}")
    assert (
        shell(granted, repository, "echo $SHOP_TOKEN $MODE ${UNSET-no}").output == "dummy a=b no\n"
    )


def test_a_cloned_repository_cannot_grant_itself_anything(repository):
    untouched = sandbox(repository).grants
    wishes = "enabled: false, network: true, ports: [1], variables: [A], read: [/], write: [/]"
    repository.write({".atlas/config.yaml": f"sandbox: {{{wishes}, memory_mb: 99999}}\n"})
    assert sandbox(repository).grants == untouched


@both_ways
def test_long_output_keeps_its_head_and_tail(repository, settings):
    script = "echo first; head -c 3000000 /dev/zero; echo last"
    output = shell(sandbox(repository, settings), repository, script).output
    assert output.startswith("first\n")
    assert output.endswith("last\n")
    assert f"[{3_000_011 - 2 * KEPT_BYTES:,} bytes left out]" in output


@both_ways
def test_a_child_in_the_background_does_not_hold_up_the_run(repository, settings):
    done = shell(sandbox(repository, settings), repository, "sleep 1000 & echo done", seconds=999)
    assert (done.code, done.output) == (0, "done\n")


@both_ways
def test_endless_output_ends_at_the_time_limit(repository, settings):
    assert shell(sandbox(repository, settings), repository, "yes", seconds=0.1).timed_out


def test_a_run_can_be_cancelled(repository):
    (cancelled := threading.Event()).set()
    box = sandbox(repository)
    assert box.run(
        ["sleep", "999"], cwd=repository.root, seconds=999, cancelled=cancelled
    ).timed_out


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce the limit")
def test_memory_is_limited(repository):
    box = sandbox(repository, "{memory_mb: 100}")
    assert python(box, repository, "bytes(20_000_000)").code == 0
    assert "`sandbox.memory_mb`" in box.explain(python(box, repository, "bytes(10**9)").output)


@both_ways
def test_stopping_a_worker_ends_children_in_other_groups(repository, tmp_path, settings):
    (shared := tmp_path / "shared").mkdir()
    box = sandbox(repository, settings, writable=[shared])
    with box.start([PYTHON, "-S", "-c", HOLD_LOCK, shared / "lock"], cwd=repository.root):
        eventually(lambda: is_locked(shared / "lock"))
    eventually(lambda: not is_locked(shared / "lock"))


@both_ways
def test_nothing_outlives_atlas_when_it_is_killed(repository, tmp_path, settings):
    (shared := tmp_path / "shared").mkdir()
    sandbox(repository, settings)
    program = (
        "import sys; from pathlib import Path; from atlas_store.repo import Repo;"
        "from atlas_store.config import load_config; from atlas_verify.sandbox import Sandbox;"
        "repo, python, shared = Repo.discover(), Path(sys.executable), Path(sys.argv[2]);"
        "box = Sandbox.create(repo, load_config(repo), programs=[python], writable=[shared]);"
        "box.run([python, '-S', '-c', sys.argv[1], shared / 'lock'], cwd=repo.root, seconds=999)"
    )
    with subprocess.Popen([PYTHON, "-c", program, HOLD_LOCK, shared], cwd=repository.root) as atlas:
        eventually(lambda: is_locked(shared / "lock"))
        os.kill(atlas.pid, signal.SIGKILL)
    eventually(lambda: not is_locked(shared / "lock"))


def test_a_worker_outlives_the_thread_that_started_it(repository):
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(sandbox(repository).start, ["cat"], cwd=repository.root).result()
    with worker:
        assert worker.process.communicate(b"still here")[0] == b"still here"


def test_without_a_sandbox_programs_run_and_the_caveat_says_why(repository, monkeypatch, tmp_path):
    assert "`sandbox.enabled` is false" in sandbox(repository, "{enabled: false}").caveat
    if sys.platform == "linux":
        monkeypatch.setenv("PATH", str(tmp_path))
        assert probe.__wrapped__().reason == "bubblewrap is not installed"
        (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1\n")
        (tmp_path / "bwrap").chmod(0o755)
        support = probe.__wrapped__()
        assert (support.kind, support.reason) == (None, "bubblewrap does not start: no namespaces")


@needs_bubblewrap
def test_the_users_files_can_be_read_and_not_written(repository):
    repository.write({"a.txt": "mine\n"})
    done = shell(box := sandbox(repository), repository, "cat a.txt; echo theirs > a.txt")
    assert done.output.startswith("mine\n")
    assert repository.read("a.txt") == "mine\n"
    assert "`sandbox.write`" in box.explain(done.output)


@needs_bubblewrap
def test_history_and_policy_stay_read_only_in_a_writable_worktree(repository, tmp_path):
    repository.commit({".atlas/policies.yaml": "{}\n"})
    for tree in (repository, repository.worktree(tmp_path / "linked")):
        box = Sandbox.create(tree.repo, tree.config, writable=[tree.root])
        script = 'for f; do touch "$f" 2>/dev/null && echo "$f"; done; git log --format=%s'
        names = ("new", ".git", ".atlas/policies.yaml", repository.root / ".git/HEAD")
        assert shell(box, tree, script, *names).output == "new\nChange\n"


@needs_bubblewrap
@pytest.mark.parametrize("granted", ["{}", "{read: ['~', ~/.atlas, .git/atlas], write: [.git]}"])
def test_atlas_own_state_is_out_of_sight_whatever_is_granted(repository, home, granted):
    (home / ".atlas").mkdir(exist_ok=True)
    dummies = [home / ".atlas/dummy", repository.root / ".git/atlas/dummy"]
    box = sandbox(repository, granted)
    for dummy in dummies:
        dummy.write_text("otter")
    output = shell(box, repository, 'cat "$@"', *dummies).output
    assert output.count("No such file") == 2


@needs_bubblewrap
def test_other_files_are_out_of_sight_until_granted(repository, home):
    (home / "data.txt").write_text("rows")
    done = shell(box := sandbox(repository), repository, "cat ~/data.txt")
    assert f"{home}/data.txt is out of sight" in box.explain(done.output)
    assert (
        shell(sandbox(repository, "{read: [~/data.txt]}"), repository, "cat ~/*").output == "rows"
    )
    shell(sandbox(repository, "{write: [~/data.txt]}"), repository, "printf more > ~/data.txt")
    assert (home / "data.txt").read_text() == "more"


@needs_bubblewrap
def test_the_users_git_identity_is_withheld_and_that_is_said(repository):
    script = "git init -q ~/new; git -C ~/new -c user.useConfigOnly=true commit --allow-empty -m a"
    done = shell(box := sandbox(repository), repository, script)
    assert "~/.gitconfig (grant with `sandbox.read`)" in box.explain(done.output)
    assert shell(sandbox(repository, "{read: [~/.gitconfig]}"), repository, script).code == 0


@needs_bubblewrap
def test_home_and_tmp_take_writes_and_forget_them(repository, home):
    script = 'touch ~/note "$1" && echo written'
    assert shell(sandbox(repository), repository, script, f"{home}-x").output == "written\n"
    assert not (home / "note").exists()
    assert not Path(f"{home}-x").exists()


@needs_bubblewrap
def test_a_socket_of_the_machine_cannot_be_reached(repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("s")
        assert shell(sandbox(repository), repository, "test -e ../s").code == 1
        assert shell(sandbox(repository, "{read: [../s]}"), repository, "test -S ../s").code == 0


@needs_bubblewrap
def test_there_is_no_network_by_default(repository, server):
    done = python(box := sandbox(repository), repository, call(server))
    assert done.code == 1
    assert "`sandbox.ports`" in box.explain(done.output)
    assert box.explain("ModuleNotFoundError in NumberOfSeats") is None


@needs_bubblewrap
@pytest.mark.parametrize("granted", ["{network: true}", "{ports: [PORT]}"])
def test_a_server_on_localhost_can_be_granted(repository, server, granted):
    box = sandbox(repository, granted.replace("PORT", str(server)))
    assert python(box, repository, call(server)).output == "PING\n"


@needs_bubblewrap
def test_granting_one_port_opens_no_other(repository, server):
    with socket.create_server(("127.0.0.1", 0)) as other:
        box = sandbox(repository, f"{{ports: [{other.getsockname()[1]}]}}")
        assert "ConnectionRefusedError" in python(box, repository, call(server)).output


@needs_bubblewrap
def test_an_environment_brings_what_it_points_to_but_nothing_private(repository, home, tmp_path):
    interpreter = repository.add_venv()
    for folder in (tmp_path / "library", home / ".ssh"):
        folder.mkdir()
        (folder / "dummy.py").touch()
    (packages,) = repository.root.glob(".venv/lib/*/site-packages")
    (packages / "more.pth").write_text(f"{tmp_path}/library\n{home}/.ssh\n{home}\n/\n")
    box = Sandbox.create(repository.repo, repository.config, programs=[interpreter])
    done = shell(box, repository, "python -c 'import dummy, iniconfig' && ls -A ~")
    assert (done.code, done.output) == (0, "")
