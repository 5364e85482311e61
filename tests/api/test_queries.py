import pytest

from atlasd.api import Atlas, AtlasError, Limits, UsageError
from tests.agent.stage import CALC


def test_the_queries_answer_from_any_folder_and_print_nothing(repository, monkeypatch, capfd):
    repository.commit({**CALC, "lib/calc.py": "def other():\n    pass\n"})
    fixed = {"calc.py": "def add(a, b):\n    return a + b\n"}
    fix = repository.commit(
        fixed, "Fix the bug in add\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
    )
    monkeypatch.chdir(repository.root / "lib")
    atlas = Atlas()

    assert atlas.root == repository.root
    assert atlas.search("add", limit=1).results[0].path == "calc.py"
    assert atlas.impact("calc.py", line=2).tests == atlas.impact().tests == ("test_calc.py",)
    [line] = atlas.why("calc.py", line=2).results
    assert (line.commit, line.evidence, type(line.evidence)) == (fix, "declared", str)
    assert atlas.trust("calc.py").tier == "T1"
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_the_queries_of_history_agree_with_their_commands(repository):
    repository.commit(CALC)
    for number in range(4):
        source = f"def add(a, b):\n    total_of_both = a + b + {number}\n    return total_of_both\n"
        repository.commit({"calc.py": source}, "Fix a crash in add", author="Ann <ann@example.org>")
    repository.write({"calc.py": source.replace("3", "2")})
    repository.git("add", "calc.py")
    atlas = Atlas(repository.root)

    for found, words, key, field in [
        (atlas.related("calc.py"), ("related", "calc.py"), "results", "path"),
        (atlas.scars(), ("scars",), "landmines", "symbol"),
        (atlas.sentinel(), ("sentinel",), "findings", "reverses"),
    ]:
        listed = repository.atlas(*words, "--json", code=None).json[key]
        assert [getattr(each, field) for each in found.results] == [e[field] for e in listed] != []
    assert not atlas.scars("test_calc.py").results


def test_a_wrong_call_is_a_public_error_with_a_cause_and_a_fix(repository, tmp_path):
    atlas = Atlas(repository.root)
    for wrong in (
        lambda: Atlas(tmp_path),
        lambda: Atlas(tmp_path / "nowhere"),
        lambda: atlas.search("a", limit=0),
        lambda: atlas.why("nothing.py"),
        lambda: atlas.related("../outside.py"),
        lambda: atlas.impact(line=3),
        lambda: atlas.polygraph("a.py", base="main"),
        lambda: atlas.receipt(only="api_surface"),
        lambda: atlas.run("Do it", mode="yolo"),
        lambda: atlas.run("Do it").result(),
        lambda: atlas.resume_flow("5e55"),
        lambda: Limits(cost=float("nan")),
    ):
        with pytest.raises(UsageError) as caught:
            wrong()
        assert isinstance(caught.value, AtlasError) and caught.value.cause and caught.value.fix


@pytest.mark.slow
def test_every_receipt_of_a_process_is_signed_with_the_key_of_its_environment(
    repository, monkeypatch
):
    repository.commit(CALC)
    monkeypatch.setenv("ATLAS_SIGNING_KEY", "")
    repository.write({".atlas/config.yaml": "sandbox: {enabled: false}\n"})
    repository.commit()
    repository.commit({"calc.py": "def add(a, b):\n    return a + b\n"})

    for _ in range(2):
        caveats = " ".join(Atlas(repository.root).receipt(only=["api_surface"]).caveats)
        assert "throwaway key" in caveats and "Ignored sandbox.enabled" in caveats
