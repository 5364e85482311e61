import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from atlas_store.config import load_config
from atlas_store.errors import AtlasError
from atlasd.agent.context import build_context, load_manifest
from atlasd.cli.main import run
from tests.builder import Repository

CART = (
    "def total_price(items):\n    return sum(items) + {}\n\n\n"
    "def is_empty(items):\n    return not items\n"
)
LONG = "".join(
    f"def step_{n}(value):\n    kept = value + {n}\n    return kept\n\n\n" for n in range(150)
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Repository.create(tmp_path_factory.mktemp("context") / "shop")


@pytest.fixture
def shop(built):
    """Shared, so only read."""
    if built.repo.head() is None:
        built.commit(
            {
                "AGENTS.md": "Prices are in cents.\n",
                "shop/AGENTS.md": "Never round here.\n",
                "other/AGENTS.md": "Of no concern.\n",
                "shop/steps.py": LONG,
                "pyproject.toml": "[tool.pytest.ini_options]\n",
            }
        )
        for n in range(12):
            subject = f"Fix wrong total for {n} items" if n > 7 else "Change the total"
            built.commit({"shop/cart.py": CART.format(n), "prices.csv": f"{n}\n"}, subject)
    return built


def context_of(repository, request, tokens=None):
    return build_context(repository.repo, repository.config, request, tokens)


def test_a_request_gets_the_code_its_instructions_its_companions_and_its_scars(shop):
    text = context_of(shop, "The total price is off by one").text
    assert "def total_price(items):\n    return sum(items) + 11\n```" in text
    assert text.count("Prices are in cents.") == 1
    assert "Never round here." in text
    assert "Of no concern." not in text
    assert "With shop/cart.py: prices.csv (changed together" in text
    assert "Fix wrong total for 11 items" in text
    assert "test: `python -m pytest`" in text


def test_a_request_that_names_nothing_gets_the_map_and_no_chance_matches(shop):
    kinds = {each.kind for each in context_of(shop, "Fix the failing test").manifest.entries}
    assert kinds == {"instructions", "state", "map", "landmine"}


def test_a_traceback_shows_its_innermost_frame_first(shop):
    request = (
        "Traceback (most recent call last):\n"
        '  File "/srv/app/shop/cart.py", line 6, in is_empty\n'
        '  File "/srv/app/shop/steps.py", line 502, in step_100\nTypeError'
    )
    shown = [each for each in context_of(shop, request).manifest.entries if each.kind == "excerpt"]
    assert [(each.path, each.start_line) for each in shown[:2]] == [
        ("shop/steps.py", 501),
        ("shop/cart.py", 5),
    ]


def test_a_long_file_is_told_by_what_it_defines(shop):
    text = context_of(shop, "Tidy steps.py").text
    assert "shop/steps.py:1-750 is long. It defines, by line:\n1 step_0\n6 step_1\n" in text


@settings(max_examples=5)
@given(st.integers(0, 1500), st.text(max_size=30))
@example(400, "total")
def _holds_to_any_budget(shop, tokens, words):
    context = context_of(shop, f"{words} step_7 steps.py:9", tokens)
    assert context.tokens <= tokens
    assert not context.notes


@pytest.mark.slow
def test_no_context_passes_its_budget(shop):
    _holds_to_any_budget(shop)


@pytest.mark.slow
def test_the_manifest_changes_with_what_was_shown_and_can_be_looked_up(repository):
    repository.write({"cart.py": CART.format(1)})
    first, again = (context_of(repository, "`total_price`").manifest for _ in range(2))
    repository.write({"cart.py": CART.format(2)})
    assert first.hash == again.hash != context_of(repository, "`total_price`").manifest.hash
    assert load_manifest(repository.repo, first.hash) == first


def test_an_empty_repository_has_an_empty_context(repository):
    assert context_of(repository, "Look after the heron.").text == ""


def test_copies_of_instructions_are_given_once_however_they_were_saved(repository, home):
    repository.write(
        {
            "ATLAS.md": "Own rule.\n",
            "AGENTS.md": b"\xef\xbb\xbfOne.\r\nTwo.\r\n",
            "CLAUDE.md": "One.\nTwo.",
        }
    )
    (home / ".atlas").mkdir(exist_ok=True)
    (home / ".atlas/ATLAS.md").write_text("Personal rule.")
    text = context_of(repository, "").text
    assert (text.count("One.\nTwo."), "Own rule." in text, "Personal rule." in text) == (
        1,
        True,
        True,
    )


def test_long_instructions_are_cut_and_say_where_to_read_on(repository):
    repository.write({"AGENTS.md": "A rule that takes a line.\n" * 900, "ATLAS.md": "Short."})
    context = context_of(repository, "", 1000)
    cut = next(each for each in context.manifest.entries if each.path == "AGENTS.md")
    assert f"Read this file from line {cut.end_line + 1}" in context.text
    assert "Short." in context.text


def test_neither_a_linked_file_from_outside_nor_a_key_reaches_the_model(repository, tmp_path):
    key = "ghp_" + "q7Rt2Zk9" * 5
    (tmp_path / "diary.md").write_text("The otter sleeps.")
    (repository.root / "CLAUDE.md").symlink_to(tmp_path / "diary.md")
    repository.write({"login.py": f"def log_in():\n    return '{key}'\n"})
    text = context_of(repository, "`log_in`").text
    assert "def log_in" in text
    assert "otter" not in text
    assert key not in text


def test_without_an_index_the_instructions_still_arrive(repository, monkeypatch):
    def refuse(*_):
        raise AtlasError("The disk is full.", "Free some space.")

    monkeypatch.setattr("atlasd.agent.context.building.query", refuse)
    repository.write({"AGENTS.md": "Prices are in cents."})
    context = build_context(repository.repo, load_config(repository.repo), "total")
    assert "Prices are in cents." in context.text
    assert "The disk is full." in context.notes[0]


@pytest.mark.slow
def test_the_command_prints_a_context_and_later_its_manifest(shop, monkeypatch, capsys):
    monkeypatch.chdir(shop.root / "shop")
    assert run(["context", "total", "price", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert run(["context", "--manifest", printed["manifest"]]) == 0
    assert "shop/cart.py:1-2" in capsys.readouterr().out
    assert run(["context", "--manifest", "0" * 64]) == 3
