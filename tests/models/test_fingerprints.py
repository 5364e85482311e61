import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from atlasd.models import probe
from atlasd.models.binding import Binding
from atlasd.models.fingerprints import FRESH_SECONDS, run_probe
from atlasd.models.probe import Sample
from tests.models.asked import ask
from tests.scripted_model import Status, say

BINDING = Binding("editor", "openai-compatible", "m", "http://127.0.0.1/v1")
HABITS = ["robin", "Nile", "42", "quicksort", "Whiskers", "cumin"]
OTHER_HABITS = ["sparrow", "Amazon", "73", "quicksort", "Luna", "cumin"]


def answers(habits, noise, dice):
    """A reply in which each answer strays from its habit with the chance `noise`."""
    words = (f"{habit}{dice.randrange(3)}" if dice.random() < noise else habit for habit in habits)
    return "\n".join(f"{number}. {word}" for number, word in enumerate(words, 1))


def probed(habits, noise, dice, versions=("v1",)):
    def sample():
        return Sample.of(dice.choice(versions), answers(habits, noise, dice))

    return run_probe(BINDING, sample, 0).fingerprint.id


@pytest.fixture
def day(server, bind):
    """Asks on a given day, as a new process would, and returns the fingerprint."""

    def fingerprint(number, **options):
        client = bind(clock=lambda: number * FRESH_SECONDS, editor=server.role(probe=True))
        return ask(client, **options).fingerprint

    return fingerprint


def probes(server):
    return [each for each in server.received if "Name a bird" in str(each.body)]


def test_the_probe_is_kept_for_a_day(server, day):
    assert day(0) == day(0.9)
    assert len(probes(server)) == probe.SAMPLES

    assert day(1) == day(0)
    assert len(probes(server)) > probe.SAMPLES


def test_a_server_whose_answers_change_gets_a_new_fingerprint(server, day):
    dice, pieces = random.Random(1), []
    server.chat = lambda _: say(answers(HABITS, 0.1, dice))
    before = day(0)

    server.chat = lambda _: say(answers(OTHER_HABITS, 0.1, dice))
    after = day(1, listen=pieces.append)

    assert after != before
    assert any(before in piece.text and "heuristic" in piece.text for piece in pieces)


def test_a_new_reported_version_gets_a_new_fingerprint_the_same_day(server, day):
    before = day(0)
    server.version = "build-2"

    assert day(0.1) != before


def test_sampling_noise_keeps_the_fingerprint(server, day):
    dice = random.Random(2)
    server.chat = lambda _: say(answers(HABITS, 0.3, dice))

    assert len({day(number) for number in range(3)}) == 1


@pytest.mark.parametrize("noise", [0.1, 0.5, 1])
def test_weeks_of_noise_and_rotating_builds_keep_the_fingerprint(noise):
    dice = random.Random(3)

    assert len({probed(HABITS, noise, dice, ("a", "b", "c")) for _ in range(20)}) == 1


def test_a_change_that_is_rolled_back_has_its_old_fingerprint_again():
    dice = random.Random(4)

    first, second, third = (probed(each, 0.2, dice) for each in (HABITS, OTHER_HABITS, HABITS))

    assert first == third != second


def test_case_and_punctuation_are_no_part_of_an_answer():
    assert Sample.of("", "Sure!\n**1.** Robin.\r\n2) NILE") == Sample.of("", "1. robin\n2. nile")


def test_parallel_runs_pay_for_one_probe(server, bind):
    client = bind(editor=server.role(probe=True))

    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: ask(client), range(3)))

    assert len({reply.fingerprint for reply in replies}) == 1
    assert len(probes(server)) == probe.SAMPLES


@pytest.mark.parametrize("status", [400, 429])
def test_a_failed_probe_does_not_stop_the_work(server, day, status):
    server.chat = lambda _: Status(status)

    assert day(0).startswith("fp-")
    assert len(probes(server)) == 1


def test_a_damaged_file_is_probed_anew(home, day):
    before = day(0)
    (stored,) = home.glob(".atlas/models/v1/*.json")
    stored.write_text('{"prints": []}')

    assert day(0) == before


def test_without_a_probe_the_reported_version_still_counts(server, bind):
    client = bind(editor=server.role(probe=False))
    before = ask(client).fingerprint
    server.version = "build-2"

    assert ask(client).fingerprint != before
    assert not probes(server)
