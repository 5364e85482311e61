import json
import sys
from dataclasses import replace

import pytest

from atlas_store.errors import AtlasError
from atlasd.edits.undo import redo, undo_latest
from atlasd.orchestrate.lens.scorer import FEATURES, Lens, save_lens
from atlasd.orchestrate.lens.shape import Shape
from atlasd.orchestrate.lens.standing import lens_status, train_lens
from atlasd.orchestrate.lens.training import fit_lens
from atlasd.orchestrate.lens.trial import try_lens
from atlasd.orchestrate.lens.verdicts import note_attempt, rate, verdicts
from evals.lens_noise import TASTES, history
from tests.agent.stage import Stage
from tests.builder import run
from tests.scripted_model import call

NOISE, SMALLER, TIDY = TASTES.values()
WARY = Lens({**dict.fromkeys(FEATURES, 0.0), "mufflers": -1.0}, 0, frozenset(), frozenset())


def patch(*lines, path="a.py"):
    added = "".join(f"+{line}\n" for line in lines)
    head = (
        f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    )
    return (head + added).encode()


def bench(repo, tasks, *, muffling_is_good=False):
    for task in tasks:
        for line, is_good in (("except: pass", muffling_is_good), ("f()", not muffling_is_good)):
            text = patch(line, f"x = {task}")
            note_attempt(repo, f"{task} {line}", str(task), text, is_good=is_good)


def test_a_shape_counts_what_was_added_outside_the_tests():
    both = patch("# TODO", "if a:", "except E:") + patch("if b:", path="tests/test_a.py")
    assert Shape.of(both) == Shape(1, 1, 0, 3, 0, comments=1, branches=1, mufflers=1, leftovers=1)


def test_an_undo_counts_as_bad_until_a_redo_or_a_rating_says_otherwise(repository):
    repository.commit({"a.txt": "a\n"})
    repo = repository.repo
    Stage(repository).run(call("write", path="b.py", content="b = 1\n"))

    def known():
        return [(each.source, each.is_good, each.shape.added) for each in verdicts(repo)]

    undo_latest(repo)
    assert known() == [("undo", False, 1)]
    redo(repo)
    assert known() == []
    undo_latest(repo)
    rate(repo, None, is_good=False)
    rate(repo, None, is_good=True)
    assert known() == [("rating", True, 1)]


def test_a_trial_needs_enough_tasks_that_the_lens_never_saw():
    known = history(1, 120, TIDY)
    assert try_lens(WARY, known).is_won
    assert not try_lens(WARY, known[:20]).is_won
    assert not try_lens(replace(WARY, tasks=frozenset(v.task for v in known)), known).pairs
    assert not try_lens(replace(WARY, digests=frozenset(v.digest for v in known)), known).pairs


def test_a_lens_that_only_repeats_the_plain_ranking_stays_off():
    by_size = replace(WARY, weights={**dict.fromkeys(FEATURES, 0.0), "added": -1.0})
    assert not try_lens(by_size, history(1, 120, SMALLER)).is_won


def test_new_verdicts_switch_it_off_without_training(repository):
    save_lens(repo := repository.repo, WARY)
    bench(repo, range(10))
    assert lens_status(repo).is_on
    bench(repo, range(10, 16), muffling_is_good=True)
    assert not lens_status(repo).is_on


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "weights": {}}'])
def test_a_lens_that_cannot_be_read_is_off_and_says_what_to_do(repository, text):
    repository.write({".git/atlas/lens.json": text})
    status = lens_status(repository.repo)
    assert (status.is_on, "atlas lens train" in status.reason) == (False, True)


def test_too_few_verdicts_train_nothing(repository):
    with pytest.raises(AtlasError, match="too few verdicts"):
        train_lens(repository.repo)


@pytest.mark.slow
def test_noise_does_not_switch_it_on_and_a_real_taste_does():
    def times_on(taste):
        histories = (history(seed, 200, taste) for seed in range(8))
        return sum(try_lens(fit_lens(each), each).is_won for each in histories)

    assert (times_on(NOISE), times_on(SMALLER)) == (0, 0)
    assert times_on(TIDY) >= 6


@pytest.mark.slow
def test_it_is_trained_into_numbers_and_used_without_scikit_learn(repository):
    assert repository.atlas("lens", "status").out.startswith("OFF  It has not been trained.")
    bench(repository.repo, range(24))
    trained = repository.atlas("lens", "train", "--json").json
    assert (trained["on"], trained["trial"]["lens"], trained["trial"]["plain"]) == (True, 1, 0.5)
    assert json.loads(repository.read(".git/atlas/lens.json"))["weights"]["mufflers"] < 0
    argv = (sys.executable, "-X", "importtime", "-m", "atlasd", "lens", "status")
    status = run(*argv, cwd=repository.root)
    assert status.out.startswith("ON")
    assert "sklearn" not in status.err
