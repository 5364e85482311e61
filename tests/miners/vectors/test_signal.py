import numpy as np
import pytest

from atlas_miners.vectors.reading import unit
from atlas_miners.vectors.signal import co_change_probe, module_probe, spread

SIZE = 64


@pytest.fixture
def noise():
    chance = np.random.default_rng(0)
    return lambda *shape: chance.normal(size=shape)


def files(noise, strength):
    """Files in groups of three, whose passages share their group's and their own direction."""
    topics = noise(12, SIZE)
    return {
        f"{n // 3}/{n}.py": unit(strength * (topics[n // 3] + noise(SIZE)) + noise(8, SIZE))
        for n in range(36)
    }


COMMITS = [[f"{group}/{3 * group + n}.py" for n in range(3)] for group in range(12)] * 2


def test_the_probes_find_planted_signal(noise):
    passages = files(noise, strength=1)
    module, together = module_probe(passages), co_change_probe(passages, COMMITS)
    assert module.finds_signal
    assert module.baseline == 1 / 20
    assert together.finds_signal


def test_the_probes_find_none_in_random_vectors(noise):
    passages = files(noise, strength=0)
    assert not module_probe(passages).finds_signal
    assert not co_change_probe(passages, COMMITS).finds_signal


def test_too_few_examples_give_no_verdict(noise):
    assert spread(noise(5, SIZE)) is None
    assert module_probe({"only.py": noise(50, SIZE)}) is None
    assert module_probe({"tiny.py": noise(1, SIZE)}) is None
    assert co_change_probe(files(noise, strength=1), COMMITS[:1] * 2) is None
    assert co_change_probe(files(noise, strength=1), []) is None


def test_vectors_that_use_their_space_are_no_collapse_even_if_all_lean_one_way(noise):
    assert not spread(unit(noise(200, SIZE))).is_collapsed
    assert not spread(unit(2 * noise(SIZE) + noise(200, SIZE))).is_collapsed


def test_a_collapse_to_a_point_or_to_a_few_directions_trips_the_monitor(noise):
    point = spread(unit(noise(SIZE) + noise(200, SIZE) / 5))
    assert point.is_collapsed
    assert point.top_share > 0.9
    flat = spread(unit(noise(200, 4) @ noise(4, SIZE)))
    assert flat.is_collapsed
    assert flat.effective_rank == pytest.approx(4, abs=0.2)
    assert spread(np.zeros((200, SIZE))).is_collapsed
