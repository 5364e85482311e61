import math
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from atlas_receipts.trust.policy import DAY, AgentChange, Policy, Tier, judge

POLICY = Policy(
    scope_depth=2,
    min_changes=20,
    min_clean_percent=90,
    rework_days=14,
    demotion_days=14,
    revert_free_days=30,
)


def change(day, *, proven=True, edited=math.inf, reverted=math.inf):
    return AgentChange(day * DAY, proven, edited * DAY, reverted * DAY)


def clean(count, day=0):
    return [change(day)] * count


def on(day, changes, policy=POLICY):
    return judge("src/api/", changes, policy, day * DAY)


def test_a_scope_is_a_folder_two_levels_deep():
    paths = ["setup.py", "src/a.py", "src/api/a.py", "src/api/v1/a.py"]
    assert [*map(POLICY.scope_of, paths)] == ["./", "src/", "src/api/", "src/api/"]


def test_twenty_clean_changes_earn_t2():
    assert on(1, clean(18)).next == "src/api/ is 2 clean merges from T2"
    assert [on(1, clean(count)).tier for count in (19, 20)] == [Tier.T1, Tier.T2]


def test_a_change_with_no_passing_receipt_is_counted_and_earns_nothing():
    scope = on(1, [*clean(19), change(0, proven=False)])
    assert (scope.tier, scope.changes, scope.proven) == (Tier.T1, 20, 19)
    assert scope.next == "src/api/ is 1 clean merge from T2; 1 change had no passing receipt"


def test_two_of_twenty_may_be_edited_and_a_third_takes_t2_away():
    changes = [*clean(17), change(0, edited=1), change(0, edited=1), change(0, edited=14)]
    assert on(13, changes).tier is Tier.T2
    assert on(14, changes).next == "src/api/ is 10 clean merges from T2"


def test_rework_after_fourteen_days_is_no_edit():
    assert on(99, [change(0, edited=14.1)] * 20).clean == 20


def test_a_quick_revert_demotes_at_once_and_for_thirty_days():
    changes = [*clean(20), change(10, reverted=24)]
    assert [on(day, changes).tier for day in (23, 24, 53.9, 54)] == ["T2", "T1", "T1", "T2"]
    assert on(50, changes).next == "src/api/ is 4 days with no revert from T2"


def test_a_late_revert_bars_promotion_and_does_not_demote():
    late = change(0, proven=False, reverted=20)
    assert on(30, [late, *clean(20, day=19)]).tier is Tier.T2
    assert [on(day, [late, *clean(20, day=21)]).tier for day in (30, 50)] == ["T1", "T2"]


def test_a_policy_that_cannot_be_met_says_so():
    strict = replace(POLICY, min_clean_percent=100)
    assert "cannot reach T2" in on(1, [change(0, edited=0)], strict).next


later = st.one_of(st.just(math.inf), st.integers(0, 40))
histories = st.lists(
    st.builds(
        lambda day, proven, edit, undo: change(
            day, proven=proven, edited=day + edit, reverted=day + undo
        ),
        st.integers(0, 60),
        st.booleans(),
        later,
        later,
    ),
    max_size=12,
)
EASY = replace(POLICY, min_changes=2, min_clean_percent=50)


@given(histories, st.integers(0, 100))
def test_neither_the_future_nor_the_order_of_records_changes_a_verdict(changes, day):
    def so_far(time):
        return time if time <= day * DAY else math.inf

    past = [
        replace(each, edited_at=so_far(each.edited_at), reverted_at=so_far(each.reverted_at))
        for each in reversed(changes)
        if each.merged_at <= day * DAY
    ]
    assert on(day, changes, EASY) == on(day, past, EASY)


@given(histories)
def test_the_open_case_names_exactly_the_merges_that_it_takes(changes):
    needed = int(on(200, changes).next.split()[2])
    tiers = [on(200, changes + clean(count, day=200)).tier for count in (needed - 1, needed)]
    assert tiers == [Tier.T1, Tier.T2]
