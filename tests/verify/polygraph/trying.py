"""Deciding chosen mutants of a test's project, in this process."""

from atlas_verify.polygraph import Report, Request
from atlas_verify.polygraph.deciding import decide
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.scope import Plan
from atlas_verify.polygraph.verdict import judge

# A suite of up to 60 tests is run whole for each survivor, which would hide a wrong shortcut.
PADDING = """\
import pytest

@pytest.mark.parametrize("n", range(61))
def test_nothing(n):
    pass
"""


def plan_of(repository, *changes: tuple[str, str, str]) -> Plan:
    """A mutant for each path, old text and new text."""
    sources = {path: (repository.root / path).read_bytes() for path, _, _ in changes}
    mutants = []
    for path, old, new in changes:
        start = sources[path].index(old.encode())
        line = sources[path].count(b"\n", 0, start) + 1
        mutants.append(Mutant(path, line, start, start + len(old.encode()), new.encode(), "", ""))
    return Plan(tuple(mutants), sources)


def tried(repository, *changes: tuple[str, str, str], **options) -> Report:
    """The report on those mutants."""
    plan = plan_of(repository, *changes)
    request = Request(**{"jobs": 1, "use_cache": False, **options})
    return judge(plan, decide(repository.repo, repository.config, request, plan), 0.8)


def statuses(report: Report) -> list[str]:
    """In the order of the lines."""
    return [each.status.value for each in report.mutants]


CART = "def total(price, count):\n    return price * count\n"
STRONG = "from cart import total\n\ndef test_total():\n    assert total(2, 3) == 6\n"
WEAK = "from cart import total\n\ndef test_total():\n    total(2, 3)\n"
DIVIDED = ("cart.py", "*", "/")


def add_cart(repository, files) -> None:
    """Commit `cart.py` and these files, and make an environment that has pytest."""
    repository.commit({"cart.py": CART, **files})
    repository.add_venv()
