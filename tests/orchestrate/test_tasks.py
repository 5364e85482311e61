"""Workers are threads here. tests/cli/test_task.py has them as processes."""

import json
import threading
import time
from dataclasses import replace

import pytest

from atlas_miners.provenance.edits import edits_of
from atlas_miners.provenance.forgetting import forget, sessions_in
from atlas_receipts.trust.rules import Tier
from atlas_store.errors import UsageError
from atlas_store.formats import NewerFormatError
from atlas_store.ledger import open_ledger
from atlasd.edits import Answer, Decision, RefusedError
from atlasd.orchestrate import tasks
from atlasd.orchestrate.copies import make_copy
from atlasd.orchestrate.tasks import Settings, State, worker
from tests.builder import Repository, configure_user, eventually
from tests.scripted_model import FakeModels, call, say, write


class Desk:
    def __init__(self, repository, monkeypatch):
        repository.commit({"a.txt": "a\n", ".atlas/config.yaml": "agent: {verify: false}\n"})
        self.repo, self.threads, self.models = repository.repo, [], None
        monkeypatch.setattr("atlasd.models.client.open_models", lambda *_: self.models)

    def launch(self, repo, name, log):
        self.threads.append(threading.Thread(target=worker.perform_task, args=(repo, name)))
        self.threads[-1].start()

    def start(self, *steps, **settings):
        self.models = FakeModels(*steps)
        return tasks.start_task(self.repo, "Do it.", Settings(**settings), self.launch).id

    def settled(self, name):
        busy = (State.QUEUED, State.RUNNING)
        return eventually(lambda: (t := tasks.find_task(self.repo, name)).state not in busy and t)

    def answer(self, name, decision, words=""):
        request = self.settled(name).request
        tasks.answer_task(self.repo, name, request.id, Answer(decision, words))
        return request


@pytest.fixture
def desk(repository, monkeypatch):
    made = Desk(repository, monkeypatch)
    yield made
    for task in tasks.list_tasks(made.repo):
        tasks.discard_task(made.repo, task.id)
    for thread in made.threads:
        thread.join()


def test_a_task_waits_for_answers_and_its_clock_stands_meanwhile(desk, monkeypatch):
    question = call("ask_user", question="Which?")
    name = desk.start(question, write("no"), write("b"), write("c"), say("Done."), minutes=30)
    desk.settled(name)
    real = time.monotonic
    monkeypatch.setattr(worker, "time", type("Later", (), {"monotonic": lambda: real() + 7200}))
    asked = desk.answer(name, Decision.ONCE, "the second")
    desk.settled(name)
    with pytest.raises(UsageError, match="does not wait for"):
        tasks.answer_task(desk.repo, name, asked.id, Answer(Decision.ONCE))
    desk.answer(name, Decision.DENY, "wrong name")
    assert "+new" in desk.answer(name, Decision.SESSION).detail
    task = desk.settled(name)
    assert (task.state, task.answer, task.copy.work().paths) == (State.DONE, "Done.", ("b", "c"))
    told = "\n".join(message.text for message in desk.models.requests[-1].messages)
    assert "the second" in told
    assert "wrong name" in told


@pytest.mark.slow
def test_tasks_past_the_limit_are_queued_and_a_pause_makes_room(desk, home):
    configure_user(home, "tasks: {parallel: 1}\n")
    first = desk.start(write("b"))
    desk.settled(first)
    second = desk.start(say("Second."))
    assert tasks.find_task(desk.repo, second).state is State.QUEUED
    assert tasks.pause_task(desk.repo, first).state is State.PAUSED
    assert desk.settled(second).answer == "Second."
    assert tasks.steer_task(desk.repo, first, "Be brief.", desk.launch).state is State.PAUSED
    desk.models = FakeModels(say("First."))
    tasks.resume_task(desk.repo, first, desk.launch)
    assert desk.settled(first).answer == "First."
    assert desk.models.requests[-1].messages[-1].text == "Be brief."


@pytest.mark.slow
def test_a_forgotten_task_keeps_its_work_and_none_of_its_text(desk, repository):
    repository.commit({".gitignore": "local\n"})
    name = desk.start(write("b"), write("local"), say("Done."), mode="accept-edits")
    desk.settled(name)
    assert any("local, which no diff holds" in n for n in tasks.plan_merge(desk.repo, name).notes)
    forget(desk.repo, sessions_in(desk.repo))
    files = (path for path in desk.repo.state_dir.rglob("*") if path.is_file())
    assert not any(b"Do it." in path.read_bytes() for path in files)
    desk.models = FakeModels(write("c"), say("More."))
    tasks.steer_task(desk.repo, name, "Go on.", desk.launch)
    assert desk.settled(name).copy.work().paths == ("b", "c")


@pytest.mark.slow
@pytest.mark.parametrize("is_committed", [False, True])
def test_discarded_work_is_disowned_unless_it_was_committed(desk, is_committed):
    task = desk.settled(desk.start(write("b"), say("Done."), mode="accept-edits"))
    if is_committed:
        Repository(task.path).commit()
    tasks.discard_task(desk.repo, task.id)
    with open_ledger(desk.repo) as ledger:
        assert len(edits_of(ledger, "b")) == is_committed


@pytest.mark.slow
def test_a_repository_made_in_the_copy_is_not_lost_unasked(repository):
    repository.commit({"a.txt": "a\n"})
    with make_copy(repository.repo, "a candidate") as copy:
        Repository.create(copy.root / "inner").commit({"b.txt": "b\n"})
    merge = tasks.plan_merge(repository.repo, copy.id)
    assert "inner/" in tasks.loss_of(merge.task)
    assert any("inner/, which no diff holds" in note for note in merge.notes)
    assert replace(merge, tier=Tier.T2).must_confirm
    assert not replace(merge, tier=Tier.T2, notes=()).must_confirm


def test_a_copy_that_was_left_is_listed_and_merges_only_as_it_was_shown(repository):
    repository.commit({"a.txt": "a\n"})
    repo = repository.repo
    with make_copy(repo, "a candidate") as copy:
        assert tasks.find_task(repo, copy.id[:4]).state is State.IN_USE
    (copy.root / "a.txt").write_text("b\n")
    merge = tasks.plan_merge(repo, copy.id)
    assert (merge.task.state, merge.record, merge.must_confirm) == (State.LEFTOVER, None, True)
    (copy.root / "a.txt").write_text("unseen\n")
    with pytest.raises(UsageError, match="since the diff was shown"):
        tasks.merge_task(repo, merge)
    assert repository.read("a.txt") == "a\n"


def test_an_agents_shell_cannot_answer_for_itself(repository, monkeypatch):
    monkeypatch.setenv("ATLAS_AGENT_SHELL", "1")
    with pytest.raises(RefusedError, match="agent's shell"):
        tasks.answer_task(repository.repo, "any", "any", Answer(Decision.ONCE))


def test_a_task_of_a_newer_atlas_is_refused(repository):
    record = repository.repo.state_dir / "copies/0a1b2c3d/copy.json"
    repository.write({record: json.dumps({"format": 2})})
    with pytest.raises(NewerFormatError, match="newer Atlas"):
        tasks.list_tasks(repository.repo)
