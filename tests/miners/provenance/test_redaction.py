import pytest

from atlas_miners.provenance.redaction import redacted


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
