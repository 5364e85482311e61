"""A small history with one landmine."""

import time

ADA = "Ada <ada@example.org>"


def days_ago(days: float) -> str:
    return f"{int(time.time() - days * 86400)} +0000"


def cart(number: int) -> str:
    """`total` is on lines 1 to 5, and differs with the number. `label` is on lines 8 and 9."""
    return f"""\
def total(items, discount):
    subtotal = sum(item.price for item in items)
    fee = handling_fee(subtotal, {number})
    reduced = apply_discount(subtotal, discount)
    return reduced + fee


def label(item):
    return item.name.title()
"""


def scarred(repository) -> list[str]:
    """Ten commits, of which the last three fix `total`. Returns those."""
    repository.commit({"cart.py": cart(0)}, "Add the cart", date=days_ago(90), author=ADA)
    for _ in range(6):
        repository.git("commit", "-q", "--allow-empty", "-m", "Pass the time")
    return [
        repository.commit(
            {"cart.py": cart(n)}, f"Fix the fee, take {n}", date=days_ago(40 - 10 * n), author=ADA
        )
        for n in (1, 2, 3)
    ]
