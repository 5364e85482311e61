import pytest

from atlas_store.errors import UsageError
from atlas_store.ids import by_prefix


def test_the_start_of_an_id_must_fit_exactly_one_record():
    def find(prefix):
        return by_prefix(["ab12", "ab34"], prefix, "goal", id_of=str)

    assert find("ab3") == "ab34"
    with pytest.raises(UsageError, match="Several goals start with 'ab': ab12, ab34"):
        find("ab")
    for prefix in ("", "12"):
        with pytest.raises(UsageError, match="There is no goal"):
            find(prefix)
