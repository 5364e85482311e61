import codecs
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from atlas_store.config import Layer, config_path, keys, load_config
from atlas_store.config.approvals import approve
from atlas_store.config.editing import set_setting
from atlas_store.config.schema import DOCUMENTS, defaults, schema_of
from atlas_store.config.validation import checked_settings
from atlas_store.errors import UsageError

FILE = ".atlas/config.yaml"
CLEAN = "# mine\ndaemon:\n  nightly_at: 04:30  # early\n  debounce_seconds: 2\n"
COMMAND = "projects:\n  .:\n    commands:\n      test: {}\n"


def mistake(repository, text):
    repository.write({FILE: text})
    with pytest.raises(UsageError) as caught:
        repository.config  # noqa: B018
    return f"{caught.value.cause}\n{caught.value.fix}"


@pytest.mark.parametrize("document", DOCUMENTS)
def test_each_schema_is_sound_and_accepts_its_own_defaults(document):
    Draft202012Validator.check_schema(schema_of(document))
    assert Draft202012Validator(schema_of(document)).is_valid(defaults(schema_of(document)))


def test_a_later_layer_wins_key_by_key(repository):
    for layer, key, value in (
        (Layer.USER, "weekly_on", "mon"),
        (Layer.USER, "nightly_at", "01:00"),
        (Layer.REPO, "nightly_at", "02:00"),
        (Layer.REPO, "debounce_seconds", "5"),
        (Layer.LOCAL, "debounce_seconds", "7"),
    ):
        set_setting(repository.repo, layer, ("daemon", key), value)
    daemon = repository.config["daemon"]
    assert [daemon[key] for key in ("watch", "weekly_on", "nightly_at", "debounce_seconds")] == [
        "events",
        "mon",
        "02:00",
        7,
    ]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        ("\n\n---\n" + CLEAN.replace("\n", "  \n\n") + "index:\n").encode(),
    ],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(repository, saved):
    repository.write({FILE: CLEAN})
    clean = repository.config
    repository.write({FILE: saved})
    assert repository.config == clean
    assert clean["daemon"]["nightly_at"] == "04:30"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "daemon:\n  nighty_at: 04:00\n",
            ":2: daemon.nighty_at is not a known key.\nDid you mean `nightly_at`",
        ),
        ("Daemon: {}\n", "Did you mean `daemon`"),
        ("trust: {}\n", "Move `trust` to policies.yaml"),
        ("daemon:\n  debounce_seconds: soon\n", 'must be a number, not "soon"'),
        ("daemon:\n  debounce_seconds: .nan\n", "must be a number"),
        ("daemon:\n  nightly_at: 3am\n", 'must be written like "03:00"'),
        ("daemon:\n  watch: poll\n  watch: events\n", ":3 is not valid YAML: found duplicate key"),
        ("daemon:\n\twatch: poll\n", "indent with spaces"),
        ("version: 1\ndaemon:\xa0\n  watch: poll\n", "Line 2 has a no-break space"),
        ("projects:\n  ../other: {}\n", 'must be written like "services/api"'),
        ("version: 2\n", "Upgrade Atlas"),
        ('version: "1"\n', 'version is "1".\nWrite `version: 1`.'),
        ("- a\n", "must be a mapping"),
        (b"# caf\xe9\n", "UTF-8"),
        pytest.param("a: " + "[" * 5000, "nests deeper", id="deep"),
        pytest.param("#" * 300_000, "larger than", id="large"),
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "over 10,000 values",
            id="aliases",
        ),
    ],
)
def test_a_mistake_is_told_with_its_place_and_its_fix(repository, text, told):
    message = mistake(repository, text)
    assert FILE in message
    assert told in message


@given(st.text("ab:-[]{}&*!?|>'\"#%<= \n1", max_size=30))
def test_any_text_is_either_settings_or_a_message(text):
    try:
        assert isinstance(checked_settings(text.encode(), "f", "config"), dict)
    except UsageError as error:
        assert error.cause.startswith("f")


@given(st.lists(st.text("ab./ -", min_size=1), min_size=1).map(tuple))
def test_a_key_survives_being_written_and_read(key):
    assert keys.parse_key(keys.format_key(key)) == key


def test_a_repositorys_command_waits_for_approval_of_that_very_value(repository, tmp_path):
    repository.commit({FILE: COMMAND.format("make test") + CLEAN})
    (waiting,) = repository.config.withheld
    assert repository.config["projects"] == {}
    assert repository.config["daemon"]["debounce_seconds"] == 2

    approve(repository.repo, [(waiting.key, waiting.value)])
    assert repository.config["projects"]["."]["commands"] == {"test": "make test"}
    assert not repository.worktree(tmp_path / "linked").config.withheld
    assert repository.clone(tmp_path / "clone").config.withheld

    repository.write({FILE: COMMAND.format("make other")})
    assert repository.config["projects"] == {}


def test_a_new_clone_in_the_place_of_an_old_one_inherits_no_approval(repository):
    set_setting(repository.repo, Layer.REPO, ("sandbox", "enabled"), "false")
    shutil.rmtree(repository.root / ".git")
    repository.git("init", "-q")
    assert repository.config["sandbox"]["enabled"]


def test_only_the_loosening_direction_needs_approval(repository):
    repository.write({FILE: "daemon: {poll_seconds: 60}\n"})
    assert repository.config["daemon"]["poll_seconds"] == 60
    repository.write({FILE: "daemon: {poll_seconds: 1}\n"})
    assert repository.config["daemon"]["poll_seconds"] == 30


def test_setting_a_key_keeps_comments_and_line_ends_and_approves_that_key_alone(repository):
    repository.write({FILE: (CLEAN + COMMAND.format("theirs")).replace("\n", "\r\n")})
    set_setting(repository.repo, Layer.REPO, ("projects", ".", "python"), "env/bin/python")
    text = repository.read(FILE)
    assert text.startswith(CLEAN.replace("\n", "\r\n"))
    assert text.count("\n") == text.count("\r\n")
    assert repository.config["projects"] == {".": {"python": "env/bin/python"}}


def test_setting_a_key_in_a_file_of_comments_keeps_them(repository):
    repository.write({FILE: "# nothing yet"})
    set_setting(repository.repo, Layer.REPO, ("daemon", "watch"), "poll")
    assert repository.read(FILE) == "# nothing yet\nversion: 1\ndaemon:\n  watch: poll\n"


def test_a_wrong_value_is_not_written(repository):
    repository.write({FILE: CLEAN})
    with pytest.raises(UsageError, match="Nothing was changed"):
        set_setting(repository.repo, Layer.REPO, ("daemon", "watch"), "never")
    assert repository.read(FILE) == CLEAN


def test_a_link_in_the_atlas_folder_is_not_followed(repository, tmp_path):
    (repository.root / ".atlas").symlink_to(tmp_path)
    with pytest.raises(UsageError, match="symbolic link"):
        config_path(repository.repo, Layer.REPO, "config")


def test_a_file_that_ends_in_yml_is_not_silently_passed_over(repository):
    repository.write({".atlas/policies.yml": "trust: {caps: {pay/: T0}}\n"})
    with pytest.raises(UsageError, match=r"policies\.yml"):
        load_config(repository.repo)
