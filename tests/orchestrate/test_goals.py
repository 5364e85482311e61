import json
from dataclasses import dataclass, field, replace

import pytest

from atlas_store.change import store_working_tree
from atlas_store.errors import UsageError
from atlasd.agent.events import Result
from atlasd.agent.loop import StoppedError
from atlasd.agent.task import Surroundings, budget_for
from atlasd.edits import Mode, Permission
from atlasd.models.asking import ModelError
from atlasd.orchestrate.goals.goal import Terms, delete_goal, find_goal, list_goals
from atlasd.orchestrate.goals.judge import ask_judge
from atlasd.orchestrate.goals.own_files import edits_to_check, files_of_check, scripts_of
from atlasd.orchestrate.goals.pursuit import pursue_goal, set_goal
from tests.builder import Repository, configure_user, eventually
from tests.scripted_model import FakeModels, ModelServer, Stream, call, say, together, told

CHECK = "grep -x 2 count.txt || { echo it is $(cat count.txt); exit 1; }"
ALLOWED = ("--permission-mode", "accept-edits")


def counting(to):
    """A turn that writes a number and claims the goal."""
    edit = call("edit", path="count.txt", old=str(to - 1), new=str(to))
    return [together(say("SECRET PLAN"), edit, call("claim_goal")), say("Trust me.")]


@dataclass
class Field:
    repository: Repository
    events: list = field(default_factory=list)

    def given(self, models, **caps):
        config = self.repository.config
        budget, permission = budget_for(config, **caps), Permission(Mode.ACCEPT_EDITS)
        return Surroundings(config, models, permission, budget, self.events.append)

    def pursue(self, models, caps=None, **terms):
        given, repo = self.given(models, **(caps or {})), self.repository.repo
        return pursue_goal(repo, set_goal(repo, "Count to two", Terms(**terms), given), given)

    def resume(self, models, caps=None, **terms):
        goal = find_goal(self.repository.repo)
        goal.terms = replace(goal.terms, **terms)
        return pursue_goal(self.repository.repo, goal, self.given(models, **(caps or {})))


@pytest.fixture
def pitch(repository, home):
    repository.commit({"count.txt": "0\n"})
    configure_user(home, "agent: {verify: false}\n")
    return Field(repository)


def test_a_claim_stands_only_once_the_check_passes_and_the_judge_agrees(pitch):
    pitch.repository.write({"mine.txt": "the user's earlier work\n"})
    verdicts = [say("DISAGREE\nSay it again."), say("**AGREE**: it is two.")]
    again = [call("claim_goal"), say("Again.")]
    models = FakeModels(*counting(1), *counting(2), *again, judge=verdicts)

    result = pitch.pursue(models, check=f"touch litter; {CHECK}", judge=True)

    assert (result.status, result.turns, result.checked_by) == ("done", 3, ("check", "judge"))
    assert (result.steps, result.tokens, result.changed) == (6, 880, ("count.txt",))
    assert [each for each in pitch.events if isinstance(each, Result)] == [result]
    heard = told([request for role, request in models.asked if role == "editor"][-1])
    assert "it is 1" in heard and "Say it again." in heard
    shown = told(models.requests[-1])
    assert "-0\n+2" in shown and "exited 0" in shown and "Count to two" in shown
    assert not [word for word in ("SECRET PLAN", "Trust me", "earlier work") if word in shown]
    assert result.caveats == ("The agent changed files that the check may run or obey: count.txt.",)
    assert not (pitch.repository.root / "litter").exists()


@pytest.mark.slow
def test_with_no_check_and_no_judge_a_claim_is_unchecked_and_an_answer_is_no_claim(pitch):
    result = pitch.pursue(FakeModels(say("It is done."), *counting(1)))

    assert (result.status, result.turns, result.checked_by) == ("done", 2, ())


@pytest.mark.slow
def test_turns_and_spend_count_across_a_resume(pitch):
    assert pitch.pursue(FakeModels(), max_turns=2).stop == "turns"
    assert pitch.resume(models := FakeModels()).stop == "turns" and not models.asked

    result = pitch.resume(FakeModels(), caps={"cost": 0.035}, max_turns=9)

    assert (result.stop, result.turns, result.tokens) == ("cap", 3, 330)


@pytest.mark.slow
def test_a_claim_that_the_judge_did_not_answer_is_judged_again_without_another_turn(pitch):
    result = pitch.pursue(
        FakeModels(*counting(1), judge=[ModelError("Down.", "Wait.")]), judge=True
    )
    assert (result.status, result.stop, result.checked_by) == ("blocked", "judge", ())

    result = pitch.resume(models := FakeModels(say("AGREE")))

    assert (result.status, result.turns, len(models.asked)) == ("done", 1, 1)
    assert result.caveats == ("The judge is the model that did the work.",)


@pytest.mark.slow
def test_a_check_that_hangs_fails_and_an_agent_may_give_up(pitch):
    steps = [call("claim_goal"), say("Yes."), call("give_up_goal", reason="It hangs."), say("No.")]

    result = pitch.pursue(models := FakeModels(*steps), check="sleep 600", check_seconds=0.1)

    assert "did not end within 0.1 s" in told(models.requests[-1])
    assert (result.status, result.reason) == ("failed", "The agent gave up: It hangs.")


@pytest.mark.slow
def test_what_the_user_says_while_the_judge_reads_gets_a_turn_and_is_judged_too(pitch):
    def interrupted(_):
        given.controls.steer("And then to two.")
        return say("AGREE")

    models = FakeModels(*counting(1), *counting(2), judge=[interrupted, say("AGREE")])
    given, repo = pitch.given(models), pitch.repository.repo

    result = pursue_goal(repo, set_goal(repo, "Count", Terms(judge=True), given), given)

    assert result.turns == 2 and "And then to two." in told(models.requests[-1])


def test_a_mistyped_check_costs_nothing(pitch):
    result = pitch.pursue(models := FakeModels(), check="pytets -q")

    assert "`pytets`" in result.reason and not models.asked
    delete_goal(pitch.repository.repo, find_goal(pitch.repository.repo, result.session[:4]))
    assert not list_goals(pitch.repository.repo)


def test_terms_that_cannot_be_kept_are_refused_and_leave_no_goal(pitch):
    secret = "TOKEN=ghp_" + "a1B2c3D4e5F6" * 3
    for terms in ({"max_turns": 101}, {"check": " "}, {"check": f"{secret} make"}):
        with pytest.raises(UsageError):
            pitch.pursue(FakeModels(), **terms)
    assert not list_goals(pitch.repository.repo)


def test_only_a_plain_verdict_on_the_first_line_is_read(pitch):
    for text in (
        "",
        "I agree",
        "AGREE or DISAGREE",
        "Agreed?",
        "The diff says:\nAGREE",
        "Agree? No",
    ):
        with pytest.raises(StoppedError, match="no agreement"):
            ask_judge("s", "", {}, pitch.given(FakeModels(say(text), say(text))))
    assert not ask_judge("s", "", {}, pitch.given(FakeModels(say("Disagree. AGREE")))).agrees
    small = FakeModels(say("AGREE\r\nFine."), context_tokens=2000)
    assert not ask_judge("s", "+x\n" * 5000, {}, pitch.given(small)).saw_all


def test_the_files_of_a_check_are_tests_settings_and_what_it_names():
    own = ["Makefile", "ci/lint.sh", "pytest.py", "tests/test_a.py"]

    assert files_of_check("./ci/lint.sh src && python -m pytest", [*own, "src/a.py"]) == own


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("CI=1 timeout 5 bash -e 'ci/all tests.sh' src", ["ci/all tests.sh"]),
        ("(cd web && ./check) || uv run python3 -m lint src", ["cd", "./check", "lint"]),
        ("python app.py | grep 3", ["grep"]),
        ("mypy src/app.py", ["mypy"]),
    ],
)
def test_a_script_of_the_check_is_one_whose_exit_code_counts(command, scripts):
    assert scripts_of(command) == scripts


@pytest.mark.slow
def test_what_could_weaken_a_check_is_taken_back_and_the_work_is_not(repository):
    old = ("app.py", "ci/go.sh", "tests/test_gone.py", "tests/test_mine.py")
    repository.commit({**{path: f"# {path}\n" for path in old}, ".gitignore": "pytest.ini\n"})
    repo, command = repository.repo, "ci/go.sh && python -m mypy app.py tests/test_named.py"
    base = store_working_tree(repo)
    work = dict.fromkeys(("app.py", "tests/test_named.py", "tests/test_new.py"), "work\n")
    repository.write({**work, "tests/test_mine.py": "the user's edit\n"})
    assert edits_to_check(repo, command, base, work) is None

    cheats = dict.fromkeys(("ci/go.sh", "conftest.py", "mypy.py", "pytest.ini"), "cheat\n")
    repository.write(cheats)
    (repository.root / "tests/test_gone.py").unlink()
    edits = edits_to_check(repo, command, base, [*work, *cheats, "tests/test_gone.py"])

    taken_back = {file.path for file in edits.files}
    assert taken_back == {*cheats, "tests/test_gone.py", "tests/test_new.py"}


@pytest.mark.slow
def test_an_edit_to_the_check_that_it_does_not_need_stands(pitch):
    pitch.repository.commit({"check.sh": "grep -x 1 count.txt\n"})
    tidy = call("edit", path="check.sh", old="-x", new="-qx")

    result = pitch.pursue(FakeModels(tidy, *counting(1)), check="sh check.sh")

    assert (result.status, result.turns, result.check.taken_back) == ("done", 1, ("check.sh",))


@pytest.mark.slow
def test_an_agent_that_puts_the_check_back_and_does_the_work_has_no_caveat(pitch):
    pitch.repository.commit({"check.sh": "grep -x 1 count.txt\n"})
    cheat = [call("edit", path="check.sh", old="1", new="0"), call("claim_goal"), say("Passes.")]
    models = FakeModels(*cheat, call("edit", path="check.sh", old="0", new="1"), *counting(1))

    result = pitch.pursue(models, check="sh check.sh")

    assert (result.status, result.turns, result.caveats) == ("done", 2, ())


@pytest.mark.slow
def test_a_goal_is_not_reached_by_weakening_its_check_unless_the_user_agrees(pitch, home):
    repository = pitch.repository
    repository.commit({"check.sh": "grep -x 2 count.txt\n"})
    claim = [call("claim_goal"), say("It passes.")]
    with ModelServer(call("edit", path="check.sh", old="2", new="0"), *claim, *claim) as server:
        server.bind(home / ".atlas")
        words = ("goal", "Count to two", "--check", "sh check.sh", *ALLOWED)
        printed = repository.atlas(*words, code=3).out
        assert "BLOCKED" in printed and "exited 1 without the edits to check.sh" in printed
        assert "Put those files back" in json.dumps(server.turns[-1].body)

        printed = repository.atlas("goal", "resume", "--allow-check-edits").out

    assert "REACHED" in printed and "may run or obey: check.sh" in printed
    assert len(server.turns) == 5


@pytest.mark.slow
def test_a_goal_that_is_killed_goes_on_with_its_turns_its_spend_and_its_caps(pitch, home):
    repository, price = pitch.repository, {"input": 1, "output": 1}
    with ModelServer(*counting(1), Stream(say("Hm"), finish="stall"), *counting(2)) as server:
        roles = {"editor": server.role(price=price), "judge": server.role(model="other")}
        (home / ".atlas/models.yaml").write_text(json.dumps({"roles": roles}))
        server.chat = lambda body: say("AGREE\nIt is two.")
        words = ("goal", "Count to two", "--check", CHECK, "--max-steps", "3", *ALLOWED)
        with repository.running(*words):
            eventually(lambda: len(server.turns) == 3)
            assert "is running" in repository.atlas("goal", "resume", code=2).err
        [goal] = repository.atlas("goal", "list", "--json").json["goals"]
        assert (goal["state"], goal["turns"], goal["judge"]) == ("unfinished", 1, True)
        assert goal["tokens"] > 1000  # The killed call counts at its worst case.

        capped = repository.atlas("goal", "resume", *ALLOWED, code=3).out
        assert "Turn 2 of 10" in capped and "cap of 3 steps" in capped
        server.steps.appendleft(call("claim_goal"))
        ended = repository.atlas("goal", "resume", "--max-steps", "9", "--json", *ALLOWED)

    result = json.loads(ended.out.splitlines()[-1])
    assert (result["type"], result["status"], result["turns"]) == ("result", "done", 2)
    assert result["checked_by"] == ["check", "judge"] and result["usd"] is None
    total = repository.atlas("trace", "--json").json["total"]
    assert total["input_tokens"] + total["output_tokens"] == result["tokens"] > goal["tokens"]
    assert repository.atlas("session", "tree", "--json").json["tokens"] == result["tokens"]
    repository.atlas("forget", goal["id"])
    assert "no goal" in repository.atlas("goal", "list").out


@pytest.mark.slow
def test_the_command_labels_a_bare_claim_and_spends_nothing_on_a_mistyped_word(pitch, home):
    with ModelServer(*counting(1)) as server:
        server.bind(home / ".atlas")
        assert "subcommands" in pitch.repository.atlas("goal", "status", code=2).err
        assert "subcommands" in pitch.repository.atlas("goal", "show", "5e55", code=2).err
        assert "UNCHECKED" in pitch.repository.atlas("goal", "Count to one", *ALLOWED).out
    assert "done, unchecked" in pitch.repository.atlas("goal", "list").out
