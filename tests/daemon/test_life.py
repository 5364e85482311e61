import json
import os
import plistlib
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from atlasd.daemon import client
from atlasd.daemon.address import address_path, read_address
from atlasd.daemon.transport import receive
from tests.builder import ATLAS, Repository, eventually


def pid_of(repository):
    return repository.atlas("daemon", "status", "--json").json["pid"]


def foreground(repository):
    command = [ATLAS, "daemon", "start", "--foreground"]
    return subprocess.Popen(command, cwd=repository.root, stderr=subprocess.PIPE, text=True)


def test_daemons_started_at_once_leave_one(repository):
    rivals = [foreground(repository) for _ in range(3)]
    eventually(lambda: sum(rival.poll() is None for rival in rivals) == 1)
    (winner,) = (rival for rival in rivals if rival.poll() is None)
    assert f"pid {winner.pid}" in repository.atlas("daemon", "start").out
    repository.atlas("daemon", "stop")
    assert [rival.wait() for rival in rivals] == [0, 0, 0]
    assert "stopped" in winner.stderr.read()
    assert pid_of(repository) is None


def test_a_killed_daemon_counts_as_stopped_and_its_successor_clears_up(repository):
    daemon = foreground(repository)
    folder = Path(eventually(lambda: read_address(repository.repo)).socket).parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    daemon.kill()
    daemon.wait()
    assert "STOPPED" in repository.atlas("daemon", "status").out
    repository.atlas("daemon", "restart")
    assert pid_of(repository) not in (None, daemon.pid)
    assert not folder.exists()
    assert repository.atlas("daemon", "logs").out.count("is serving") >= 1


@pytest.mark.parametrize("removed", [".", ".git/atlas/daemon.lock"])
def test_the_daemon_leaves_when_its_repository_or_its_lock_is_gone(repository, tmp_path, removed):
    daemon = foreground(repository)
    eventually(lambda: read_address(repository.repo))
    (repository.root / removed).resolve().rename(tmp_path / "elsewhere")
    assert daemon.wait(60) == 0
    assert not (repository.root / removed).exists()


def test_a_daemon_of_another_build_is_replaced(repository):
    first = client.start(repository.repo).pid
    older = {**read_address(repository.repo)._asdict(), "version": "0.0.1"}
    address_path(repository.repo).write_text(json.dumps(older))
    assert client.ask(repository.repo, "status", {})["pid"] != first


def test_a_stuck_daemon_is_reported_and_can_be_stopped(repository, monkeypatch):
    os.kill(pid := client.start(repository.repo).pid, signal.SIGSTOP)
    monkeypatch.setattr(client, "_ANSWER_SECONDS", 0.2)
    assert client.status(repository.repo)[:3] == (True, pid, False)
    assert client.stop(repository.repo)
    assert pid_of(repository) is None


def test_a_long_path_a_copy_and_bad_requests_do_not_confuse_it(tmp_path):
    repository = Repository.create(tmp_path / ("deep" * 40))
    try:
        pid = client.start(repository.repo).pid
        shutil.copytree(
            repository.root,
            tmp_path / "copy",
            ignore=shutil.ignore_patterns("*.db*", "jobs", ".*.tmp", "index.*"),
        )
        assert pid_of(Repository(tmp_path / "copy")) is None
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(read_address(repository.repo).socket)
            connection.sendall(b'{"ask": "nonsense"}\n')
            assert "nonsense" in receive(connection)["cause"]
        assert pid_of(repository) == pid
    finally:
        client.stop(repository.repo)


def test_units_start_this_atlas_in_this_repository(tmp_path, home):
    repository = Repository.create(tmp_path / "100% a repo")
    job = plistlib.loads(repository.atlas("daemon", "unit", "--for", "launchd").out.encode())
    assert job["WorkingDirectory"] == str(repository.root)
    assert job["ProgramArguments"][-3:] == ["daemon", "start", "--foreground"]
    told = repository.atlas("daemon", "unit", "--for", "systemd", "--install").out
    (unit,) = (home / ".config/systemd/user").iterdir()
    assert f"WorkingDirectory={repository.root.parent}/100%% a repo\n" in unit.read_text()
    assert f"enable --now {unit.stem}" in told
    assert str(unit) in repository.atlas("uninstall").out
