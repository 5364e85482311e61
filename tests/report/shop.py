"""A small repository with something in every section of the report."""

import time
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_receipts.claim import Claim, Status
from atlas_store.ledger import open_ledger
from atlas_verify import polygraph
from atlas_verify.polygraph.measurements import keep_measurements
from atlas_verify.polygraph.verdict import conclude
from atlasd.bench.tasks import Result, Verdict, store_result, store_task
from atlasd.canary import records
from atlasd.canary.alerts import Evidence
from atlasd.canary.measures import Shift
from atlasd.canary.status import bound_models
from tests.canary.scenes import variants
from tests.outside_agent import function, functions
from tests.receipts.scenario import signed
from tests.team import SHOP, Team

MARKUP = "<img id=planted src=x>"
CART, PAY, OLD = "src/core/cart.py", "src/pay/card.py", "src/core/old.py"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
PRIVATE = ("a private request", "a private reason", "ada@example.org", "test@example.org", TOKEN)
POLICY = 'trust: {min_changes: 1, caps: {"src/pay/": T0}}\n'


def build_shop(repository, home):
    """Its cart has been mended often, along with its test, and an agent has added to its API."""
    (home / ".atlas").mkdir(exist_ok=True)
    (home / ".atlas/config.yaml").touch()
    (home / ".atlas/models.yaml").write_text("roles: {editor: {provider: ollama, model: wren}}\n")
    start = datetime.now(UTC) - timedelta(days=70)
    repository.commit(_files(), date=start.isoformat(timespec="seconds"))
    team = Team(repository, start)
    for n in range(1, 4):
        subject = f"Fix the total </script>{MARKUP} for ada@example.org in {home}/cart with {TOKEN}"
        team.commit(40 + n, {CART: _cart(n), "tests/test_cart.py": _test(n)}, subject)
    team.merges("refund", on=60)
    note_turns(
        repository.repo,
        [Turn("claude-code", "session-1", "t", time.time() - 60, PRIVATE[0], cost_usd=0.5)],
    )
    _deny_a_diff(repository)
    measure(repository, CART, caught=[2, 2, 3], missed=[7])
    measure(repository, OLD, caught=[2])
    repository.write({OLD: functions("older")})
    signed(repository, [Claim("lint_type_build", Status.FAIL, f"{MARKUP} in {repository.root}")])
    _try_a_model(repository)


def measure(repository, path, caught, missed=(), whole=True):
    """As if Polygraph had decided a mutant on each of these lines."""
    statuses = {polygraph.Status.KILLED: caught, polygraph.Status.SURVIVED: missed}
    mutants = [
        polygraph.Result(path, line, status, "", start=line, end=place)
        for status, lines in statuses.items()
        for place, line in enumerate(lines)
    ]
    sources = {path: repository.read(path).encode()}
    keep_measurements(repository.repo, sources, conclude(mutants, [], 1), whole_files=whole)


def _files():
    return {
        SHOP: "from core.cart import total\nfrom pay.card import charge\n\n"
        + functions("first", "last"),
        CART: _cart(0),
        OLD: functions("old"),
        PAY: "from core.cart import total\n\n" + functions("charge"),
        f"src/core/{MARKUP}.py": functions("odd"),
        "tests/test_cart.py": _test(0),
        ".atlas/policies.yaml": POLICY,
        "README.md": "A shop.\n",
    }


def _cart(n):
    return f"def total(order):\n    cents = sum(order) + {n}\n    return cents\n\n\n" + function(
        "tax"
    )


def _test(n):
    return f"from core.cart import total\n\n\ndef test_total():\n    assert total([]) == {n}\n"


def _deny_a_diff(repository):
    row = ("r", CART.encode(), time.time(), repository.repo.head(), "s", "m", '["total"]')
    with open_ledger(repository.repo) as ledger:
        ledger.execute("INSERT INTO rejections VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        ledger.execute("INSERT INTO remarks VALUES ('r', 'atlas', 's', 0, ?)", (PRIVATE[1],))


def _try_a_model(repository):
    repo = repository.repo
    for task, verdict in zip(variants(2), Verdict, strict=False):
        store_task(repo, task)
        store_result(repo, Result(task.id, "run", task.id, MARKUP, 0, verdict, "", None, 1, 1))
    [model] = bound_models(repository.config)
    nights = ("2026-03-01", "2026-03-02")
    records.record_attempts(
        repo,
        [
            records.Attempt(model.identity, night, "t0", None, "", 0, {"pass_rate": rate})
            for night, rate in zip(nights, (1, 0), strict=True)
        ],
    )
    moved = (Shift("pass_rate", 1, 0, -5, 20),)
    found = Evidence(model.name, *nights, nights[0], 1, 1, 2, moved, (), (None, None), True, False)
    records.record_event(repo, "DA-1", records.Kind.ALERT, model.identity, **asdict(found))
