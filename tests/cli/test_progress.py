import os

import pytest

from atlasd.cli import progress


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    return now


def test_a_log_names_a_long_step_that_follows_right_on_another(clock, capsys):
    with progress.showing_progress() as show:
        show("Starting", 0, 0)
        show("Searching files", 0, 100)
        clock[0] = 6
        show("Searching files", 99, 100)
        show("Searching files", 100, 100)
        show("Running the tests", 0, 0)
    assert capsys.readouterr().err == "Searching files: 99 of 100\nRunning the tests ...\n"


def test_a_terminal_names_such_a_step_at_once_and_erases_it(clock, monkeypatch):
    ours, theirs = os.openpty()
    monkeypatch.setenv("TERM", "xterm")
    with open(ours, "rb", buffering=0) as screen, open(theirs, "w") as terminal:
        with monkeypatch.context() as patch:
            patch.setattr("sys.stderr", terminal)
            with progress.showing_progress() as show:
                show("Running the tests", 0, 0)
        print("end", file=terminal, flush=True)
        assert screen.readline() == b"\r\x1b[KRunning the tests ...\r\x1b[Kend\r\n"
