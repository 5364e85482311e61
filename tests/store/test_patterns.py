import pytest

from atlas_store.patterns import covers
from atlas_verify.api_surface import Audience


@pytest.mark.parametrize("pattern", ["gen", "gen/", "./gen/", "/gen", "gen/*", "**/gen/**", "*.py"])
def test_a_folder_may_be_written_in_any_of_the_usual_ways(pattern):
    assert covers(pattern, "gen/deep/a.py") and not covers(pattern, "general/a.txt")
    assert Audience(private=[pattern]).hides("gen/deep/a.py")
