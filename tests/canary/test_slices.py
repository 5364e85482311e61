from dataclasses import replace

from atlasd.canary.slices import choose, task_hash
from tests.canary.scenes import TASK, variants

TASKS = {task.id: replace(task, area=f"area{n % 6}") for n, task in enumerate(variants(36))}


def test_a_slice_is_spread_over_clusters_and_prefers_short_tasks_that_discriminate():
    tasks = TASKS | {"t0": replace(TASKS["t0"], lines=400)}
    outcomes = {"t0": [True, False], "t6": [True], "t7": [False, True], "t1": [True]}
    outcomes |= {f"t{n}": [False] for n in (2, 8, 14, 20, 26)}

    chosen = choose(tasks, outcomes, None, "2026-03-04", 6).tasks

    assert len({tasks[key].cluster for key in chosen}) == 6
    assert {"t6", "t7", "t32"} <= set(chosen)


def test_a_slice_stays_for_its_month_and_then_a_third_of_it_leaves():
    march = choose(TASKS, {}, None, "2026-03-04", 6)
    april = choose(TASKS, {march.tasks[-1]: [False] * 9}, march, "2026-04-01", 6)

    assert choose(TASKS, {}, march, "2026-03-31", 6) == march
    assert choose(TASKS, {}, march, "2026-04-01", 6, may_rotate=False) == march
    assert set(march.tasks) - set(april.tasks) == {march.tasks[0], march.tasks[-1]}
    assert (len(april.tasks), april.night) == (6, "2026-04-01")
    assert april.id != march.id


def test_a_small_benchmark_is_run_whole_and_an_altered_task_is_another_task():
    few = {key: TASKS[key] for key in ("t0", "t1")}
    first = choose(few, {}, None, "2026-03-04", 6)

    assert choose(few, {}, first, "2026-04-04", 6).id == first.id
    assert task_hash(replace(TASK, seconds=9)) == task_hash(TASK)
    assert task_hash(replace(TASK, statement="Another.")) != task_hash(TASK)
