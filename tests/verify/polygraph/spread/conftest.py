import pytest

CART = """\
def cost(weight):
    if weight > 10:
        return weight * 3
    return 5


def tax(price):
    return price // 5 + 1


def unused(count):
    return count - 1
"""
TESTS = """\
from cart import cost, tax

def test_cost():
    assert cost(20) == 60

def test_tax():
    assert tax(100) == 21
"""


@pytest.fixture
def shop(repository):
    """A pytest project whose last commit has killed, surviving and uncovered mutants."""
    repository.commit({"test_cart.py": TESTS})
    repository.commit({"cart.py": CART})
    repository.add_venv()
    return repository


@pytest.fixture
def strict(repository):
    """A project whose test command starts in no time, and kills every mutant of the last commit."""
    source = "cost = weight * 3\ntax = cost + 1\n"
    repository.commit({"expected.txt": source, "setup.cfg": ""})
    repository.commit({"cart.py": source})
    settings = "projects: {.: {commands: {test: cmp cart.py expected.txt}}}\n"
    repository.write({".git/atlas/config.yaml": settings + "sandbox: {enabled: false}\n"})
    return repository
