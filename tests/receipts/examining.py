"""Checking a working change in this process, as `atlas receipts` would."""

from atlas_receipts.claim import Level
from atlas_receipts.inquiry import Inquiry
from atlas_store.change import working_change
from atlas_store.config import Layer
from atlas_store.config.editing import set_setting

CART = """\
def total(prices):
    return sum(prices)


def discount(amount):
    return 10 if amount > 100 else 0
"""
FIXED = CART.replace("> 100", ">= 100")
CART_TESTS = """\
import pytest

from shop.cart import discount, total


def test_total():
    assert total([1, 2]) == 3
    assert total([]) == 0


@pytest.mark.parametrize("amount, off", [(5, 0), (500, 10)])
def test_discount(amount, off):
    assert discount(amount) == off
"""
SHOP = {
    "pyproject.toml": "",
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "tests/test_cart.py": CART_TESTS,
}


def inquire(repository, base, change, steps=None) -> Inquiry:
    """Commit `base` and write `change`, in which None deletes. `steps` hears what is run."""
    repository.commit(base)
    if any(name.endswith(".py") for name in base) and not (repository.root / ".venv").exists():
        repository.add_venv()
    for name in [name for name, text in change.items() if text is None]:
        (repository.root / name).unlink()
    repository.write({name: text for name, text in change.items() if text is not None})
    repo, steps = repository.repo, [] if steps is None else steps
    return Inquiry(
        repo, repository.config, working_change(repo), None, lambda step, *_: steps.append(step)
    )


def configure(repository, **commands):
    for purpose, command in commands.items():
        set_setting(repository.repo, Layer.REPO, ("projects", ".", "commands", purpose), command)


def said(claim, level: Level) -> list[str]:
    return [finding.message for finding in claim.findings if finding.level is level]


def standings(claim) -> dict[str, str]:
    return {test["name"].rpartition("::")[2]: test["standing"] for test in claim.facts["tests"]}
