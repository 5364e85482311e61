"""Plain `atlas`, in a pipe and in a terminal."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest

from tests.builder import ATLAS, eventually


def test_in_a_pipe_it_prints_the_help(repository):
    assert repository.atlas().out == repository.atlas("--help").out


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["keys", "signal"])
def test_in_a_terminal_it_opens_the_app_suspends_and_gives_the_terminal_back(repository, ending):
    ours, theirs = pty.openpty()
    shown = bytearray()

    def has_shown(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 1 << 16))
        return text in shown

    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "1"}
    with subprocess.Popen([ATLAS], cwd=repository.root, env=env, **ends) as app:
        try:
            eventually(lambda: has_shown(b"No model is bound."))
            assert not re.search(rb"\x1b\[[\d;]*(3[0-8]|48)[;m]", shown), "it ignored NO_COLOR"
            os.write(ours, b"\x1b[200~a \x1b[31mred\rlog\x1b[201~")
            eventually(lambda: has_shown(rb"a \x1b[31mred"))
            os.write(ours, b"\x1a")
            eventually(lambda: has_shown(b"\x1b[?1049l"))
            assert os.WIFSTOPPED(os.waitpid(app.pid, os.WUNTRACED)[1])
            shown.clear()
            app.send_signal(signal.SIGCONT)
            eventually(lambda: has_shown(b"No model is bound."))
            os.write(ours, b"\x03\x03") if ending == "keys" else app.send_signal(signal.SIGTERM)
            eventually(lambda: has_shown(b"\x1b[?1049l") and app.poll() is not None)
        finally:
            app.kill()
            os.close(ours)
            os.close(theirs)
    assert (app.returncode, b"Traceback" in shown) == (0, False)
