import pytest

from atlas_miners.syntax.languages import language_of
from atlas_verify.definitions import find_definitions
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.sandbox import Finished
from atlas_verify.suite import Outcome, SuiteRun
from atlas_verify.suite.naming import outcome_in
from atlas_verify.suite.written import WrittenTest

PATH = "test/cart.test.js"
SOURCE = b"it(`adds ${count} items`, () => {});"
BROKEN = "FAIL test/{}.test.js\n  ● Test suite failed to run\n\nTests:       2 passed, 2 total\n"


@pytest.mark.parametrize(
    ("code", "output", "outcome"),
    [
        (0, "  cart\n    ✔ adds 3 items (41ms)\n\n  1 passing (5ms)\n", Outcome.PASSED),
        (0, "  cart\n    ✔ is empty\n\n  1 passing (5ms)\n", Outcome.ABSENT),
        (0, "ok 1 - adds 3 items # SKIP\nok 2 - is empty\n# pass 1\n", Outcome.ABSENT),
        (1, "  0 passing\n  1 failing\n\n  1) cart\n       adds 3 items:\n", Outcome.FAILED),
        (1, "Error: Cannot find module '../cart'\n", Outcome.UNLOADED),
        (1, BROKEN.format("cart"), Outcome.UNLOADED),
        (1, BROKEN.format("other"), None),
        (1, "No test files found, exiting with code 1\n", Outcome.ABSENT),
        (0, "Tests:       2 passed, 2 total\n", None),
    ],
)
def test_a_written_test_is_found_in_what_its_runner_prints(code, output, outcome):
    (definition,), _ = find_definitions(SOURCE, language_of(PATH))
    run = SuiteRun("npm test", Transcript.of(Finished(code, output, False, 0)))
    assert outcome_in(run, WrittenTest(PATH, definition, None), frozenset()) is outcome
