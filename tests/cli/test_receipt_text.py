from atlas_receipts import records
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlasd.cli.receipt_text import show_receipt
from tests.receipts.scenario import signed


def test_old_failures_do_not_bury_the_new_one(repository, capsys):
    repository.commit({"a.py": "x = 1\n"})
    repository.write({"a.py": "x = 2\n"})
    findings = tuple(
        Finding(level, name, detail="\n".join(f"{name} {n}" for n in range(9)))
        for level, name in ((Level.ERROR, "new"), (Level.WARNING, "old"))
    )
    signed(repository, [Claim("lint_type_build", Status.FAIL, "lint", findings)])
    receipt = records.latest(repository.repo, 1)[0].receipt
    show_receipt(receipt)
    brief = capsys.readouterr().out
    assert "new 0" in brief
    assert "...\n      old 6" in brief
    show_receipt(receipt, whole=True)
    assert "old 0" in capsys.readouterr().out
