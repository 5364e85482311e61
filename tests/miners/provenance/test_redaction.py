import pytest

from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.exemplars import keep_text, texts_kind
from atlas_miners.provenance.redaction import redacted
from atlas_store import objects


@pytest.mark.parametrize(
    "shape",
    [
        "PASSWORD = '{}'",
        '{{"apiKey": "{}"}}',
        "export DEPLOY_TOKEN={}; make",
        "run --password {} now",
        "the password is {} for now",
        "Authorization: Bearer {}",
        "postgres://shop:{}@db/shop",
    ],
)
def test_a_value_is_hidden_for_its_place_alone(shape):
    assert redacted(shape.format("correct-horse-battery-1")) == shape.format("[hidden]")


@pytest.mark.parametrize(
    "shape",
    [
        "password: str = '{}'",
        'DB_PASS = b"{}"',
        'environ["PASSWORD"] = "{}"',
        'getenv("DB_PASSWORD", "{}")',
        'if password == "{}":',
        "Server=db;Password={};",
        "/hook?token={}&page=1",
    ],
)
def test_a_plain_word_is_hidden_too(shape):
    assert redacted(shape.format("swordfish")) == shape.format("[hidden]")


@pytest.mark.parametrize(
    "shape", ["db_password: {}\r\n", "token = {}\n", "<password>{}</password>"]
)
def test_the_exemplar_of_a_settings_file_holds_no_bare_password(repository, shape):
    text = shape.format("swordfish").encode()
    digest = keep_text(repository.repo, Author("a", "s"), "db.yml", text)
    kept = objects.load(repository.repo, texts_kind("a", "s"), digest)
    assert kept == shape.format("[hidden]").encode()


@pytest.mark.parametrize(
    "text",
    [
        "token = next_token(stream)",
        "login(password=password)",
        "TOKEN=$DEPLOY_TOKEN",
        "password: str",
    ],
)
def test_code_that_only_handles_a_secret_is_left_alone(text):
    assert redacted(text) == text
