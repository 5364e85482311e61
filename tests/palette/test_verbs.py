import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlasd.palette.verbs import meaning_of


@pytest.mark.parametrize(
    ("word", "verb", "is_guess"),
    [
        ("st", "status", False),
        ("CI", "commit", False),
        ("branch", "branches", False),
        ("stat", "status", True),
        ("stauts", "status", True),
        ("dfif", "diff", True),
    ],
)
def test_a_verb_may_be_shortened_or_misspelt(word, verb, is_guess):
    assert meaning_of(word) == (verb, is_guess)


def test_a_command_of_git_is_not_taken_for_a_misspelling():
    with pytest.raises(UsageError) as refusal:
        meaning_of("stash")
    assert "`git stash`" in refusal.value.fix


@given(
    st.sampled_from(["commit", "undo", "uncommit"]),
    st.integers(0, 8),
    st.text("cimnou", max_size=2),
)
def test_no_guess_is_a_verb_that_changes_anything(verb, place, slip):
    try:
        meaning = meaning_of(verb[:place] + slip + verb[place + 1 :])
    except UsageError:
        return
    assert not meaning.is_guess or meaning.verb not in ("commit", "undo")


def test_a_misspelt_undo_only_suggests_it(repository, g):
    head = repository.commit({"a": "a\n"})
    assert "Did you mean `atlas g undo`?" in g("udno", code=2).err
    assert repository.repo.head() == head
    assert g("stauts", "--json").json == g("--json").json
