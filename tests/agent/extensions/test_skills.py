import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlasd.agent.extensions.front_matter import read_document
from atlasd.agent.extensions.skills import find_skills
from atlasd.cli.main import run
from tests.agent.extensions.bench import opened

RELEASE = "---\nname: release\ndescription: Cut a release.\n---\n\nTag it.\n---\nThen push.\n"


@pytest.fixture
def atlas(repository, monkeypatch, capsys):
    def command(*args, code=0):
        assert run(["skills", *args]) == code
        return "".join(capsys.readouterr())

    monkeypatch.chdir(repository.root)
    return command


@pytest.mark.parametrize(
    "saved",
    [
        RELEASE,
        "\ufeff" + RELEASE.replace("\n", "\r\n"),
        "\n\n" + RELEASE.replace("---\nname", "--- \n\nName").replace("descr", "DESCR"),
    ],
)
def test_front_matter_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "a.md").write_bytes(saved.encode())
    document = read_document(tmp_path / "a.md", {})
    assert document.fields == {"name": "release", "description": "Cut a release."}
    assert document.body == "Tag it.\n---\nThen push."


def test_any_front_matter_is_read_or_refused_in_words(tmp_path):
    @given(st.text("ab:- \n[]{}&*!'\"#\x00é", max_size=30))
    def check(header):
        (tmp_path / "a.md").write_text(f"---\n{header}\n---\nBody")
        try:
            assert isinstance(read_document(tmp_path / "a.md", {"type": "object"}).fields, dict)
        except UsageError as error:
            assert "a.md" in error.cause

    check()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("Tag it.", "has no front matter"),
        ("---\nname: release\n---\nTag it.", "description"),
        ("\n---\nname: release\ndescription: [1]\n---\nTag it.", "SKILL.md:4: description must be"),
        (
            "---\nname: release\ndescription: Use when: ready\n---\nTag it.",
            "SKILL.md:3 is not valid",
        ),
        ("---\ndescription: Cut.\n---\n", "has no instructions"),
        (RELEASE.replace("name: release", "name: other"), "`name: release`"),
        (RELEASE + "See [steps](steps.md) and `[x](y)`.", "links to steps.md"),
        (RELEASE.replace("Cut a release.", "Cut. " * 300), "over 1,024 characters"),
        (b"---\ndescription: caf\xe9\n---\nTag it.", "not UTF-8"),
    ],
)
def test_validate_names_the_mistake(repository, atlas, content, complaint):
    repository.write({".atlas/skills/release/SKILL.md": content})
    assert complaint in atlas("validate", "release", code=1)


def test_the_shipped_skills_are_valid_and_a_new_one_is_once_it_is_filled_in(repository, atlas):
    assert atlas("validate").startswith("VALID")
    atlas("new", "release")
    assert "template's description" in atlas("validate", code=1)
    assert "already there" in atlas("new", "release", code=2)
    assert "cannot be the name" in atlas("new", "../escape", code=2)
    repository.write({".atlas/skills/release/SKILL.md": RELEASE})
    assert json.loads(atlas("validate", ".atlas/skills/release/SKILL.md", "--json"))["valid"]
    assert "Then push." in atlas("show", "Release")
    assert "Use one of" in atlas("show", "absent", code=2)


def test_the_users_skill_wins_over_the_repositorys_and_that_over_atlass(repository, atlas):
    repository.write({f".claude/skills/{name}/skill.md": RELEASE for name in ("debug", "review")})
    atlas("new", "review", "--user")
    origins = {
        each["name"]: each["origin"] for each in json.loads(atlas("list", "--json"))["skills"]
    }
    assert (origins["refactor"], origins["debug"], origins["review"]) == ("shipped", "repo", "user")


def test_a_skill_costs_only_its_description_until_it_is_loaded(repository):
    repository.write(
        {
            ".atlas/skills/release/SKILL.md": RELEASE,
            ".atlas/skills/release/notes/steps.md": "Step one.",
            ".atlas/skills/broken/SKILL.md": "Nothing",
        }
    )
    with opened(repository) as bench:
        description = bench.toolbox.tools["skill"].description
        assert "release: Cut a release." in description
        assert ("Tag it" in description, bench.extensions.skill) == (False, None)
        assert "notes/steps.md" in bench.use("skill", name="release").text
        assert bench.use("skill", name="release", file="notes/steps.md").text == "Step one."
        assert "Reproduce it" in bench.extensions.on_prompt("/debug the login").added
        assert bench.extensions.skill == "release,debug"
        assert "broken" in bench.warnings[0]


def test_a_skill_for_the_user_alone_is_not_the_models_to_load(repository):
    manual = RELEASE.replace("name:", "disable-model-invocation: true\nname:")
    repository.write({".atlas/skills/release/SKILL.md": manual})
    with opened(repository) as bench:
        assert "release" not in bench.toolbox.tools["skill"].description
        assert bench.use("skill", name="release").failed
        assert "Tag it." in bench.extensions.on_prompt("/release").added


def test_a_skill_reads_nothing_outside_its_folder(repository, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/SKILL.md").write_text(RELEASE)
    repository.write({".atlas/skills/release/SKILL.md": RELEASE, "a.txt": "a"})
    (repository.root / ".atlas/skills/linked").symlink_to(tmp_path / "elsewhere")
    (repository.root / ".atlas/skills/release/l.md").symlink_to(tmp_path / "elsewhere/SKILL.md")
    assert "linked" not in find_skills(repository.repo).skills
    with opened(repository) as bench:
        for file in ("l.md", "../../../a.txt", str(tmp_path / "elsewhere/SKILL.md")):
            assert "has no file" in bench.use("skill", name="release", file=file).text
