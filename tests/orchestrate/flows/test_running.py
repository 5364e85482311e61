import json
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import pytest

from atlas_store.errors import AtlasError, UsageError
from atlasd.agent.events import Verdict, Verified
from atlasd.agent.task import Surroundings
from atlasd.agent.verification import Proof
from atlasd.edits import Mode, Permission
from atlasd.orchestrate.flows import runner, steps, store, texts, watch
from atlasd.orchestrate.flows.change import diff_of
from atlasd.orchestrate.flows.events import Gate, Ruling
from atlasd.orchestrate.flows.flow import KINDS, Autonomy, Does, Step
from atlasd.orchestrate.flows.run import budget_of, resume_flow, start_flow
from atlasd.orchestrate.flows.workflow import infer_kind, load_workflow
from tests.builder import Repository, configure_user
from tests.scripted_model import FakeModels, call, say, told, write

STEPS = {
    "discovery": {"does": "requirements", "agent": "planner"},
    "plan": {"does": "plan", "agent": "planner"},
    "build": {"does": "change"},
    "tests": {"does": "change", "agent": "test"},
    "regression": {"does": "check"},
    "review": {"does": "review", "agent": "review"},
    "docs": {"does": "change", "agent": "docs"},
}
PASS, FAIL = say("VERDICT: PASS"), say("a.txt:1 is wrong.\nVERDICT: FAIL")


TESTS = "def test_a():\n    assert f(1) == 2\n\n\ndef test_b():\n    assert [g()]\n"
FEWER = TESTS.partition("\n\n")[0] + "\n"


def rewriting(content):
    return [call("read", path="test_f.py"), *writing("test_f.py", content)]


def writing(path, content="new\n"):
    return [write(path, content), say("Written.")]


@dataclass
class Shop:
    repository: Repository
    events: list = field(default_factory=list)

    @property
    def flow(self):
        return store.find_flow(self.repository.repo)

    @property
    def course(self):
        return [f"{step.name} {step.status}" for step in self.flow.ended]

    def use(self, *names, **settings):
        workflow = {"version": 1, "developers": ["backend"], "steps": {n: STEPS[n] for n in names}}
        self.repository.write({".atlas/flows/fix.yaml": json.dumps(workflow | settings)})

    def given(self, models, flow=None, mode=Mode.ACCEPT_EDITS, approver=None, **caps):
        config, permission = self.repository.config, Permission(mode, approver)
        budget = budget_of(config, flow, **caps)
        return Surroundings(config, models, permission, budget, self.events.append)

    def start(self, models, autonomy="full", gate=None, **given):
        terms = {"kind": "fix", "autonomy": Autonomy(autonomy), "gate": gate}
        return start_flow(self.repository.repo, "Mend it", self.given(models, **given), **terms)

    def resume(self, models, feedback="", **given):
        given = self.given(models, self.flow, **given)
        return resume_flow(self.repository.repo, None, given, feedback=feedback)


@pytest.fixture
def shop(repository, home, monkeypatch):
    """Context, mining and the receipt are left out. `test_commands` has the real ones."""
    monkeypatch.setattr(runner, "refresh_landmines", lambda *_: None)
    monkeypatch.setattr(steps, "permit_checks", lambda *_: None)
    proof = Proof(Verified("", Verdict.UNCHECKED, unproved=("no tests",)))
    monkeypatch.setattr(steps, "verify_change", lambda *_, **__: proof)
    configure_user(home, "context: {tokens: 0}\n")
    repository.commit({"notes.txt": "first\n"})
    return Shop(repository)


def test_every_shipped_workflow_begins_with_discovery_and_is_checked_and_reviewed(repository):
    for kind in KINDS:
        names = [step.name for step in load_workflow(repository.repo, kind).steps]
        assert (names[0], names[-1]) == ("discovery", "receipt")
        assert {"implementation", "tests", "regression", "review"} <= set(names)


@pytest.mark.parametrize(
    ("request_", "answer", "inferred"),
    [
        ("add a flag", "**Enhance**", ("enhance", "model")),
        ("split the parser", "It has a prefix.", ("refactor", "wording")),
        ("it crashes when I add one", "fix or feature", ("fix", "wording")),
    ],
)
def test_the_kind_comes_from_the_model_or_else_the_wording(shop, request_, answer, inferred):
    assert infer_kind(request_, shop.given(FakeModels(say(answer))), "5e55") == inferred


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"developers": ["nobody"]}, "no agent 'nobody'"),
        ({"developers": ["review"]}, "read-only"),
        ({"rounds": 99}, "rounds"),
        ({"steps": {"a": {}}}, "The least is"),
    ],
)
def test_a_faulty_workflow_is_refused_before_anything_is_spent(shop, settings, said):
    shop.use("build", **settings)

    with pytest.raises(UsageError) as caught:
        shop.start(models := FakeModels())
    assert said in f"{caught.value.cause} {caught.value.fix}"
    assert not models.asked


def test_a_workflow_under_another_suffix_is_not_ignored(repository):
    repository.write({".atlas/flows/Fix.yml": "version: 1"})

    with pytest.raises(UsageError, match="would be ignored"):
        load_workflow(repository.repo, "fix")


def test_a_long_diff_gets_the_room_that_short_artifacts_leave():
    flow = SimpleNamespace(kind="fix", steps=[], ended=[])
    told = [("The change", "+line\n" * 400), *[("Note", "short")] * 9]
    step = Step("review", Does.REVIEW)

    assert "left out" not in texts.brief(flow, step, told, 3000)
    assert "left out" in texts.brief(flow, step, told, 2000)


def test_the_clock_stands_at_a_gate(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(watch.time, "monotonic", lambda: now[0])
    clock = watch.Stopwatch(Permission(Mode.PLAN))

    def dawdle(_):
        now[0] += 3600
        return Ruling(clock() == 0)

    assert clock.stopped_for(dawdle)(Gate(*"abcdef")).approved
    now[0] += 2
    assert clock() == 2


@pytest.mark.slow
def test_rework_is_bounded_and_feedback_buys_one_more_repair(shop):
    shop.use("build", "review", rounds=1)
    models = FakeModels(*writing("a.txt"), *writing("b.txt"), judge=[FAIL, FAIL])

    result = shop.start(models)

    assert (result.status, result.stop, shop.flow.state) == ("failed", "verification", "failed")
    assert shop.course == ["build done", "review failed", "repair done", "review failed"]
    assert "a.txt:1 is wrong." in told(models.requests[3])

    models = FakeModels(*writing("c.txt"), judge=[PASS])
    assert shop.resume(models, "Try c.txt").changed == ("a.txt", "b.txt", "c.txt")
    assert shop.course[4:] == ["repair done", "review done", "receipt unchecked"]
    assert "Try c.txt" in told(models.requests[0])


@pytest.mark.slow
def test_a_developer_who_changes_nothing_fails_the_check(shop):
    shop.use("build", rounds=0)

    assert shop.start(FakeModels(say("All done!"))).status == "failed"
    assert shop.flow.ended[-1].summary == "no file has changed"


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [0, 1])
def test_only_the_user_can_accept_that_a_test_of_an_earlier_step_was_deleted(shop, rounds):
    shop.use("tests", "build", rounds=rounds)
    models = FakeModels(*writing("test_f.py", TESTS), *rewriting(FEWER), say("It must go."))

    result = shop.start(models, gate=lambda _: Ruling(True))

    assert (result.status, result.state) == ("blocked", "waiting")
    assert "test_f.py: test_b was deleted" in result.reason
    assert ("-    assert [g()]" in told(models.requests[-1])) is bool(rounds)
    assert shop.resume(FakeModels()).status == "done"
    assert shop.flow.weakened == ["test_f.py: test_b was deleted"]


@pytest.mark.slow
def test_a_test_that_is_put_back_is_no_longer_held_against_it_and_a_bent_one_is_shown(shop):
    shop.use("tests", "build", "regression", "review")
    bent = TESTS.replace("== 2", "== 3")
    script = [*writing("test_f.py", TESTS), *rewriting(FEWER), *rewriting(bent)]

    assert shop.start(models := FakeModels(*script, judge=[PASS])).status == "done"

    assert shop.course[2:5] == ["regression failed", "repair done", "regression unchecked"]
    assert shop.flow.steps[3].summary == "changed test_f.py; rewrote or removed test_a"
    assert "-    assert f(1) == 2\n+    assert f(1) == 3" in told(models.requests[-1])


@pytest.mark.slow
def test_questions_are_put_and_feedback_at_a_gate_has_the_step_done_again(shop):
    class Person:
        def ask(self, question, options):
            return f"CSV, to {question}"

    shop.use("discovery", "build")
    rulings = iter([Ruling(False, "Add a header"), Ruling(True)])
    planner = [say("Which format?"), say("R1. CSV."), say("R1. CSV.\nR2. A header.")]
    models = FakeModels(*writing("a.txt"), planner=planner)

    result = shop.start(models, "gates", lambda _: next(rulings), approver=Person())

    assert (result.status, len(shop.flow.requirements)) == ("done", 2)
    assert shop.course == ["discovery done", "discovery done", "build done", "receipt unchecked"]
    assert all(each in told(models.requests[-1]) for each in ("CSV, to Which", "R2. A header"))


@pytest.mark.slow
def test_step_by_step_also_stops_after_an_edit(shop):
    shop.use("build", "docs")

    result = shop.start(FakeModels(*writing("a.txt")), "steps")

    assert (result.status, result.state, shop.course) == ("blocked", "waiting", ["build done"])


@pytest.mark.slow
def test_what_the_user_edits_at_a_gate_is_what_the_flow_goes_on_with(shop):
    shop.use("discovery", "plan", "build")
    shop.start(FakeModels(say("R1. One.\nR2. Two.")), "gates")
    discovery = Path(shop.flow.ended[0].artifact)

    discovery.write_text("Oops")
    assert "cannot be read as you left it" in shop.resume(FakeModels()).reason
    discovery.write_text("\ufeff- R2. Two.\r\n- R5. Five.\r\n")
    models = FakeModels(*[say("F1. Both\ncovers: R2")] * 2)
    assert shop.resume(models).uncovered == ("R5. Five.",)
    assert "no feature covers R5" in told(models.requests[1])

    plan = Path(shop.flow.ended[1].artifact)
    plan.write_text(plan.read_text().replace("covers: R2", "covers: R2, R5"))
    result = shop.resume(FakeModels(*writing("a.txt")))
    assert (result.status, result.uncovered, shop.flow.features[0].detail) == ("done", (), "")


@pytest.mark.slow
def test_steering_that_comes_after_the_developer_goes_back_to_the_developer(shop):
    def steer(_):
        store.steer_flow(shop.repository.repo, None, "Use UTC")
        return PASS

    shop.use("build", "review", "docs")
    script = [*writing("a.txt"), say("No docs."), *writing("utc.txt")]

    result = shop.start(FakeModels(*script, judge=[steer, PASS, PASS]))

    assert (result.status, result.changed) == ("done", ("a.txt", "utc.txt"))
    assert shop.course[2:] == ["docs done", "repair done", "review done", "receipt unchecked"]


@pytest.mark.slow
def test_steering_reaches_the_developer_at_work_and_then_needs_no_repair(shop):
    def work(request):
        if len(models.asked) == 1:
            store.steer_flow(shop.repository.repo, None, "Use UTC")
        if "Use UTC" in told(request):
            return say("Heard.")
        return call("write", path=f"{len(models.asked)}.txt", content="new\n")

    shop.use("build")
    models = FakeModels(*[work] * 300)

    assert shop.start(models).status == "done"
    assert shop.course == ["build done", "receipt unchecked"]


@pytest.mark.slow
def test_all_steps_and_runs_share_one_cap(shop):
    shop.use("discovery", "build")

    stopped = shop.start(FakeModels(say("R1. One."), *writing("a.txt")), cost=0.025)
    assert (stopped.status, stopped.stop, shop.flow.used.usd) == ("blocked", "cap", 0.02)
    assert shop.resume(models := FakeModels()).stop == "cap" and not models.asked

    assert shop.resume(FakeModels(), cost=1).status == "done"
    assert shop.flow.used.usd == pytest.approx(0.03)


@pytest.mark.slow
@pytest.mark.parametrize("mode", [Mode.PLAN, Mode.MANUAL])
def test_no_step_has_more_permission_than_the_flow(shop, mode):
    shop.use("discovery", "build")
    models = FakeModels(*writing("a.txt"), planner=[say("R1. One.")])

    assert shop.start(models, mode=mode).stop == "permission"
    assert len(models.asked) == 1


@pytest.mark.slow
def test_a_step_that_only_reports_cannot_write_even_in_bypass(shop):
    shop.use(steps={"diagnosis": {"does": "report", "agent": "debug"}, "build": STEPS["build"]})

    result = shop.start(FakeModels(*writing("a.txt")), "gates", mode=Mode.BYPASS)

    assert result.state == "waiting" and not (shop.repository.root / "a.txt").exists()


@pytest.mark.slow
def test_a_review_with_no_verdict_fails_the_flow_and_sees_only_the_flows_change(shop):
    shop.use("build", "review")
    shop.repository.write({"notes.txt": "first\nthe user's own\n"})
    edit = [call("read", path="notes.txt"), call("edit", path="notes.txt", old="first", new="1st")]
    models = FakeModels(*edit, judge=[say("Looks nice."), say("Really nice.")])

    result = shop.start(models)

    assert (result.status, result.stop, shop.course) == ("failed", "child", ["build done"])
    diff = diff_of(shop.repository.repo, shop.flow)
    assert "-first\n+1st\n the user's own" in diff and diff.strip() in told(models.requests[-1])


@pytest.mark.slow
def test_a_newer_or_damaged_flow_is_refused(shop):
    shop.use("discovery", "build")
    flow = shop.start(FakeModels(say("R1. One.")), "gates").session
    path = store.folder_of(shop.repository.repo, flow) / "flow.json"

    for text, cause in (('{"format": 2}', "newer"), ('{"format": 1}', "damaged"), ("", "damaged")):
        path.write_text(text)
        with pytest.raises(AtlasError, match=cause):
            store.find_flow(shop.repository.repo, flow)
