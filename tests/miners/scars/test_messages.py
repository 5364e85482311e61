import pytest

from atlas_miners.scars.messages import is_urgent, kind_of


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Fix a crash on empty carts", "fix"),
        ("fix(cart): round the total", "fix"),
        ("Round the total\n\nIt was wrong. Fixes #12", "fix"),
        ("Show the total\n\nFixes #12", None),
        ("Tidy (#3)\n\n* Revert it\n\nThis reverts commit abc.", None),
        ("Use a lock to fix the race", "fix"),
        ("Hotfix: stop double charges", "hotfix"),
        ('Revert "Cache the total"', "revert"),
        ("Back out the cache\n\nThis reverts commit abc.", "revert"),
        ('Revert "Revert "Cache the total""', None),
        ('Revert "Bump numpy to 2"', None),
        ("Add coupons\n\nFixes #12", None),
        ("Add a prefix to the fixture", None),
        ("Fix typo", None),
        ("docs: fix the example", None),
        ("Fix formatting", None),
        ("Fix flaky tests (#12)", None),
        ("fix(deps): update zod", None),
        ("Fix mypy errors", None),
        ("", None),
    ],
)
def test_a_message_says_what_scar_it_leaves(message, kind):
    assert kind_of(message) == kind


def test_a_merge_is_urgent_by_where_it_comes_from():
    assert is_urgent("Merge branch 'hotfix/fee' into main")
    assert not is_urgent("Merge branch 'main' into hotfix/fee")
