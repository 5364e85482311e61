import itertools
import json
import re

import pytest

from atlas_miners.provenance.edits import edits_of
from atlas_miners.provenance.sessions import Turn, note_turns, turn_of
from atlas_store.ledger import open_ledger
from atlasd.connect.past_sessions import import_transcripts, past_transcripts
from tests.outside_agent import agent_lines, function, functions, lines_of

OLD, NEW = functions("one", "two"), function("new")
DISTINCT = lines_of(NEW)[:3]
ANCHOR = "def two(order):"
EDITED = OLD.replace(ANCHOR, NEW + ANCHOR)
HUNK = {"newStart": 4, "lines": ["     return total", " ", *("+" + e for e in NEW.splitlines())]}
START = 1_767_312_000  # 2026-01-02
_ids = itertools.count()


class Transcript:
    def __init__(self, repository, home, session="s1", folder=None):
        self.folder, self.session = folder or repository.root, session
        project = re.sub("[^A-Za-z0-9]", "-", str(self.folder))
        self.file = home / ".claude/projects" / project / f"{session}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.seconds = itertools.count()

    def add(self, **line):
        when = f"2026-01-02T00:00:{next(self.seconds):02}Z"
        common = {"sessionId": self.session, "cwd": str(self.folder), "timestamp": when}
        with self.file.open("a") as file:
            print(json.dumps({**common, "uuid": f"u{next(_ids)}", **line}), file=file)

    def ask(self, text, **more):
        self.add(message={"content": text}, **more)

    def use(self, tool, given, outcome, **result):
        call, usage = f"t{next(_ids)}", {"input_tokens": 10, "output_tokens": 5}
        given = {"file_path": str(self.folder / "a.py"), **given}
        use = {"type": "tool_use", "id": call, "name": tool, "input": given}
        for block in ({"type": "thinking", "thinking": "It is missing"}, use):
            self.add(message={"id": call, "model": "model-1", "usage": usage, "content": [block]})
        answer = {"type": "tool_result", "tool_use_id": call, **result}
        self.add(message={"content": [answer]}, toolUseResult=outcome)

    def edit(self, outcome, **result):
        self.use("Edit", {"old_string": ANCHOR, "new_string": NEW + ANCHOR}, outcome, **result)


@pytest.fixture
def transcript(repository, home):
    repository.commit({"a.py": OLD}, date="2026-01-01T00:00:00Z")
    repository.commit({"a.py": EDITED}, date="2026-01-03T00:00:00Z")
    written = Transcript(repository, home)
    written.ask("Add the new price")
    return written


def imported(repository):
    return import_transcripts(repository.repo, past_transcripts(repository.repo))


def test_an_edit_gets_its_request_reasoning_tokens_and_cost_once(repository, transcript):
    transcript.ask("A reminder that the user never typed", isMeta=True)
    transcript.edit({"originalFile": OLD})
    transcript.add(type="cost-state", startTime=1, totalCostUSD=0.25)
    with transcript.file.open("a") as file:
        file.write('[]\n{"message": 7}\n{"cut off')
    transcript.file.with_name("fork.jsonl").write_text(transcript.file.read_text())
    first, again = imported(repository), imported(repository)
    assert (first.sessions, first.edits, first.tokens, again.edits) == (1, 1, 15, 0)
    assert agent_lines(repository, "a.py") == DISTINCT
    with open_ledger(repository.repo) as ledger:
        [edit] = edits_of(ledger, "a.py")
        turn = turn_of(ledger, edit)
    assert (edit.author.model, edit.recorded_at) == ("model-1", START + 4)
    assert (turn.request, turn.reasoning) == ("Add the new price", "It is missing")
    assert (turn.input_tokens, turn.output_tokens, turn.cost_usd) == (10, 5, 0.25)


def test_a_large_file_that_the_transcript_leaves_out_comes_from_history(repository, transcript):
    transcript.edit({"originalFile": None, "structuredPatch": [HUNK]})
    imported(repository)
    assert agent_lines(repository, "a.py") == DISTINCT


def test_to_write_a_large_file_whole_is_to_write_only_what_is_new(repository, transcript):
    outcome = {"type": "update", "content": EDITED, "structuredPatch": [HUNK]}
    transcript.use("Write", {"content": EDITED}, outcome)
    imported(repository)
    assert agent_lines(repository, "a.py") == DISTINCT


def test_failed_altered_and_unplaceable_edits_are_not_the_agents(repository, transcript):
    transcript.edit({"originalFile": OLD}, is_error=True)
    transcript.edit({"originalFile": OLD, "userModified": True})
    transcript.edit({"structuredPatch": [{"lines": [" never in this file", "+x"]}]})
    done = imported(repository)
    assert (done.edits, done.edits_left_out) == (0, 2)


def test_a_turn_that_the_hook_saw_is_not_counted_twice(repository, transcript):
    transcript.edit({"originalFile": OLD})
    note_turns(repository.repo, [Turn("claude-code", "s1", "the hook's", START + 0.2)])
    imported(repository)
    with open_ledger(repository.repo) as ledger:
        assert ledger.rows("SELECT id, output_tokens FROM turns") == [("the hook's", 5)]


def test_only_this_repositorys_transcripts_are_found(repository, transcript, home):
    below = Transcript(repository, home, "s2", repository.root / "src")
    beside = Transcript(repository, home, "s3", repository.root.with_name("a repo-src"))
    for each in (below, beside):
        each.ask("Hello")
    assert set(past_transcripts(repository.repo)) == {transcript.file, below.file}
