import signal
import subprocess
from functools import partial

import pytest

from atlas_verify.polygraph import Baseline, RedTest, Report, Result, Status, Verdict
from atlas_verify.polygraph.report import Excuse
from atlasd.cli.polygraph_text import show_report
from tests.builder import ATLAS, configure_user, eventually
from tests.verify.polygraph.trying import STRONG, add_cart

DISCOUNT = "def discount(total, limit):\n    if total > limit:\n        return 5\n    return 0\n"
TESTS = "from cart import discount\n\ndef test_discount():\n    assert discount(9, 5) == 5\n"


def test_the_report_has_the_verdict_the_evidence_and_the_next_step(repository):
    add_cart(repository, {"test_cart.py": TESTS})
    repository.write({"cart.py": DISCOUNT})
    verdict, *lines = repository.atlas("polygraph", code=1).out.splitlines()
    assert verdict.startswith("UNTRUSTED  2 of 4 mutants survived")
    assert lines[1:5] == [
        "  cart.py:2  no test notices this change",
        "  -    if total > limit:",
        "  +    if total >= limit:",
        "     covered by test_cart.py::test_discount",
    ]
    assert "  cart.py:4  no test runs this code (1 mutant)" in lines
    assert lines[-1] == "Add a test where total == limit, then run `atlas polygraph` again."
    document = repository.atlas("polygraph", "--json", code=1).json
    assert (document["verdict"], document["cached"]) == ("untrusted", 4)
    repository.git("apply", "--check", stdin=document["mutants"][0]["diff"])


def test_red_tests_and_excuses_are_named_and_their_text_stays_text(capsys):
    red = Baseline(".", "pytest", 2, (RedTest("test_\x1b[2J", "no", reaches_change=False),))
    killed, excused = (Result("a.py", 1, Status.KILLED, ""),), (Excuse("a.py", 2, "a tie"),) * 2
    show_report(Report(Verdict.TRUSTED, "Good", None, 0.8, killed, (red,), excused))
    out = capsys.readouterr().out
    assert "is red elsewhere, so it was left out" in out
    assert "Excused 2 mutants at a.py:2: a tie" in out
    assert "\x1b" not in out


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_ended_run_leaves_the_files_alone_and_ctrl_c_reports(repository, home, tmp_path, ending):
    (signs := tmp_path / "signs").mkdir()
    configure_user(home, f"sandbox: {{write: ['{signs}']}}\npolygraph: {{timeout_factor: 1000}}")
    stuck = (
        "import time\nfrom cart import total\n\ndef test():\n    if total(2, 3) is None:\n"
        f"        open('{signs}/stuck', 'w').close()\n        time.sleep(1000)\n"
    )
    add_cart(repository, {"test_cart.py": stuck + STRONG.replace("total(2, 3) == 6", "1")})
    before = (repository.root / "cart.py").stat().st_mtime_ns
    command = [ATLAS, "polygraph", "cart.py", "--jobs", "1"]
    # A suite that a shell started in the background passes on its deafness to Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stdout": subprocess.PIPE, "text": True, "preexec_fn": listen}
    with subprocess.Popen(command, cwd=repository.root, **options) as run:
        try:
            eventually((signs / "stuck").exists)
        finally:
            run.send_signal(ending)
        out = run.communicate()[0]
    assert (repository.root / "cart.py").stat().st_mtime_ns == before
    assert repository.git("status", "--porcelain") == ""
    if ending == signal.SIGINT:
        assert run.returncode == 130
        assert "+    return price / count" in out
        assert "Interrupted: this is what was known." in out
