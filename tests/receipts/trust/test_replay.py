import random
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from atlas_receipts.trust.evidence import AgentChange, Later
from atlas_receipts.trust.judging import Sighting, earned_at, judge, log_of
from atlas_receipts.trust.replay import replay
from atlas_receipts.trust.rules import DAY, Policy, Tier
from atlas_receipts.trust.tiers import Mine
from atlas_store.config.schema import defaults, schema_of

POLICY = Policy(**defaults(schema_of("policies"))["trust"])
OPTED_IN = POLICY._replace(allow_t3=["src/"])
API = "src/api/"
MINE = Mine("src/api/pay.py", "charge", 2)


def change(day, *, proven=True, edited=None, reverted=None):
    edit, revert = (
        None if on is None else Later(on * DAY, f"on {on}") for on in (edited, reverted)
    )
    return AgentChange(f"on {day}", day * DAY, proven, edit, revert)


def clean(count, day=0):
    return [change(day)] * count


def on(day, changes, policy=POLICY, mines=()):
    earned = earned_at(replay(API, changes, policy), policy, day * DAY)
    return judge(API, changes, earned, mines, policy, day * DAY)


def tiers(days, changes, policy=POLICY):
    return " ".join(on(day, changes, policy).tier for day in days)


def test_twenty_clean_changes_earn_t2():
    assert on(1, clean(18)).next == "src/api/ is 2 clean merges from T2"
    assert [on(1, clean(count)).tier for count in (19, 20)] == [Tier.T1, Tier.T2]


def test_a_change_with_no_passing_receipt_is_counted_and_earns_nothing():
    scope = on(1, [*clean(19), change(0, proven=False)])
    assert (scope.tier, scope.changes, scope.proven) == (Tier.T1, 20, 19)


def test_two_of_twenty_may_be_edited_and_a_third_takes_t2_away():
    changes = [*clean(17), change(0, edited=1), change(0, edited=1), change(0, edited=14)]
    assert on(13, changes).tier is Tier.T2
    assert on(14, changes).next == "src/api/ is 10 clean merges from T2"


def test_a_quick_revert_demotes_at_once_and_opens_a_careful_window():
    changes = [*clean(20), change(10, reverted=24)]
    assert tiers((23, 24, 53.9, 54), changes) == "T2 T1 T1 T2"
    assert [bool(on(day, changes).careful_until) for day in (23, 24, 37.9, 38)] == [0, 1, 1, 0]
    assert on(50, changes).next == "src/api/ is 4 days with no revert from T2"


def test_a_revert_at_t1_opens_the_window_and_never_leads_to_t0():
    scope = on(2, [change(0, proven=False, reverted=1)])
    assert (scope.tier, scope.careful_until[:10]) == (Tier.T1, "1970-01-16")


def test_a_late_revert_bars_promotion_and_does_not_demote():
    late = change(0, proven=False, reverted=20)
    assert on(30, [late, *clean(20, day=19)]).tier is Tier.T2
    assert tiers((30, 50), [late, *clean(20, day=21)]) == "T1 T2"


def test_t3_needs_the_opt_in_and_each_reverting_commit_takes_one_tier():
    changes = [*clean(90), *[change(1, reverted=2)] * 2, change(1, reverted=3)]
    assert tiers((1, 2, 3, 33, 93), changes, OPTED_IN) == "T3 T2 T1 T2 T3"
    assert tiers((1, 2, 93), changes) == "T2 T1 T2"
    assert on(1, changes).next == "src/api/ has earned T2, and T3 needs an opt-in"


def test_no_threshold_lets_a_demotion_be_undone_inside_its_window():
    hasty = POLICY._replace(revert_free_days=0)
    assert tiers((1, 14, 15), [*clean(20), change(0, reverted=1)], hasty) == "T1 T1 T2"


def test_a_tier_decays_when_idle_and_old_changes_leave_the_record():
    assert tiers((179, 180), clean(20)) == "T2 T1"
    assert on(180, clean(20)).next == "src/api/ is 1 clean merge from T2"
    assert tiers((200, 364, 365), [*clean(20), change(200)]) == "T2 T2 T1"


def test_a_landmine_caps_the_tier_and_leaves_the_record():
    scope = on(1, clean(20), mines=[MINE])
    assert (scope.tier, scope.earned, scope.clean) == (Tier.T1, Tier.T2, 20)
    assert scope.next.endswith("capped at T1 by landmines")
    harmless = [MINE._replace(level=1), MINE._replace(path="src/web/a.py")]
    assert on(1, clean(20), mines=harmless).tier is Tier.T2
    by_file = on(1, clean(20), POLICY._replace(landmines_cap="file"), [MINE])
    assert (by_file.tier, [cap.path for cap in by_file.caps]) == (Tier.T2, [MINE.path])


def test_landmines_that_could_not_be_checked_cap_too():
    assert on(1, clean(20), mines=None).tier is Tier.T1


def test_a_policy_that_cannot_be_met_says_so():
    strict = POLICY._replace(min_clean_percent=100)
    assert "cannot reach T2" in on(1, [change(0, edited=0)], strict).next


def test_a_simulated_year_shows_promotion_demotion_caps_and_decay():
    """An agent merges every other day for half a year, and then is not used."""
    changes = [change(day, edited=day + 3 if day == 10 else None) for day in range(2, 181, 2)]
    changes.append(change(121, reverted=125))
    sightings = [Sighting(60 * DAY, "a landmine"), Sighting(90 * DAY, None)]
    log = log_of(API, replay(API, changes, OPTED_IN), sightings, OPTED_IN)
    assert [(each.at / DAY, each.kind, each.tier, each.earned) for each in log] == [
        (40, "promoted", "T2", "T2"),
        (60, "capped", "T1", "T2"),
        (90, "uncapped", "T2", "T2"),
        (100, "promoted", "T3", "T3"),
        (125, "demoted", "T2", "T2"),
        (215, "promoted", "T3", "T3"),
        (360, "decayed", "T1", "T1"),
    ]


later = st.one_of(st.none(), st.integers(0, 40))
histories = st.lists(
    st.builds(
        lambda day, proven, edit, undo: change(
            day,
            proven=proven,
            edited=None if edit is None else day + edit,
            reverted=None if undo is None else day + undo,
        ),
        st.integers(0, 60),
        st.booleans(),
        later,
        later,
    ),
    max_size=12,
)
EASY = OPTED_IN._replace(
    min_changes=2, t3_min_changes=3, min_clean_percent=50, idle_days=30, record_days=50
)


@given(histories, st.integers(0, 120))
def test_neither_the_future_nor_the_order_of_records_changes_a_verdict(changes, day):
    def so_far(later):
        return later if later and later.at <= day * DAY else None

    past = [
        replace(each, edited=so_far(each.edited), reverted=so_far(each.reverted))
        for each in changes
        if each.merged_at <= day * DAY
    ]
    random.Random(day).shuffle(past)
    assert on(day, changes, EASY) == on(day, past, EASY)


@given(histories)
def test_the_open_case_names_exactly_the_merges_that_it_takes(changes):
    needed = int(on(200, changes).next.split()[2])
    found = [on(200, changes + clean(count, day=200)).tier for count in (needed - 1, needed)]
    assert found == [Tier.T1, Tier.T2]
