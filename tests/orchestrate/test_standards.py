import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlasd.orchestrate.standards import (
    add_standard,
    read_standards,
    remove_standards,
    standards_for,
    standards_path,
)

FILE = """# Ours

Be brief.

## For Backend and test
* Log,
  never print.
### Errors
1. Name the cause.

## Other
<!-- - Not this. -->
- Use UTC.
"""


@pytest.mark.parametrize(
    "text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n").replace("# ", "#\xa0")]
)
def test_a_heading_says_whom_the_standards_under_it_concern(repository, text):
    repository.write({".atlas/standards.md": text})
    repo = repository.repo

    both = ("backend", "test")
    assert [each.agents for each in read_standards(repo)] == [(), both, both, ()]
    assert standards_for(repo, "docs").endswith(":\n- Be brief.\n- Use UTC.")
    assert "- Log,\n  never print.\n- Name the cause." in standards_for(repo, "test")


def test_adding_and_removing_leave_the_rest_of_the_file_as_it_was(repository):
    repository.write({".atlas/standards.md": (text := FILE.replace("\n", "\r\n"))})
    repo = repository.repo

    added = add_standard(repo, "No globals.", ["test", "backend"])
    assert added.number == 4 and add_standard(repo, "no  GLOBALS.", ["backend", "test"]) == added
    with pytest.raises(UsageError, match="no standard '9'"):
        remove_standards(repo, ["1", "9"])
    remove_standards(repo, ["4"])

    assert repository.read(".atlas/standards.md") == text


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab1.#-*>`<! \n", min_size=1, max_size=8))
def test_any_text_reads_back_as_one_standard_or_is_refused(repository, text):
    repo = repository.repo
    standards_path(repo).unlink(missing_ok=True)
    add_standard(repo, "First.")
    try:
        add_standard(repo, text)
    except UsageError:
        expected = ["First."]
    else:
        expected = ["First.", " ".join(text.split())]

    assert [each.text for each in read_standards(repo)] == expected


@pytest.mark.slow
def test_the_command_adds_lists_and_removes(repository):
    repository.write({".atlas/standards.md": "## For tset\n- Lost.\n"})
    repository.atlas("standards", "add", "Use fixtures.", "--agents", "Test,main")
    assert "no agent" in repository.atlas("standards", "add", "X", "--agents", "x", code=2).err

    listed = repository.atlas("standards", "list", "--agents", "test", "--json")

    assert [(s["number"], s["agents"]) for s in listed.json["standards"]] == [(2, ["main", "test"])]
    assert "'tset', and there is no such agent" in listed.err
    assert "Removed: Use fixtures." in repository.atlas("standards", "remove", "2").out
