import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.likely_secrets import find_secrets, masked


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


KEY = "-----{} RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("before", "secret", "after", "kind"),
    [
        ("id = ", "AKIA" + noise(16, string.ascii_uppercase), "", "AWS access key"),
        ('token = "', "ghp_" + noise(36), '"', "GitHub token"),
        ("export KEY=", "sk-ant-" + noise(80), "", "model API key"),
        ("postgres://shop:", noise(14), "@db/shop", "password in an address"),
        ("DB_PASSWORD=", noise(24), "\r\n", "password or key"),
        ('{"clientSecret": "', noise(32, "0123456789abcdef"), '"}', "password or key"),
        (KEY.format("BEGIN") + "\r\n", noise(64), "\n" + KEY.format("END"), "private key"),
        (KEY.format("BEGIN") + "\\n", noise(64), "", "private key"),
    ],
)
def test_a_secret_is_found_once_and_hidden(before, secret, after, kind):
    text = before + secret + after
    assert [(each.kind, text[each.start : each.end]) for each in find_secrets(text)] == [
        (kind, secret)
    ]
    assert secret[4:] not in masked(text)
    assert masked(text).startswith(before)
    assert masked(text).endswith(after)


def test_every_line_of_a_private_key_in_a_patch_is_hidden():
    rows = [KEY.format("BEGIN"), noise(64), noise(63), noise(20), KEY.format("END")]
    for sign in "+- ":
        shown = masked("".join(f"{sign}{row}\n" for row in rows))
        assert [row for row in rows[1:-1] if row[4:] in shown] == []
        assert [row[0] for row in shown.splitlines()] == [sign] * len(rows)


@pytest.mark.parametrize(
    "text",
    [
        'password = os.environ["DATABASE_PASSWORD"]',
        "token = self.readNextToken2FromTheBuffer(stream)",
        'SECRET_KEY = "change-me-in-production-1"',
        'api_key: "your_api_key_goes_here_123"',
        "postgres://user:password@localhost/db",
        "https://user:${ACCESS_TOKEN_2}@host/",
        "ghp_" + "x" * 36,
        f'checksum = "{noise(40, "0123456789abcdef")}"',
        f'if text.startswith("{KEY.format("BEGIN")}"):',
    ],
)
def test_names_placeholders_and_hashes_are_no_secrets(text):
    assert find_secrets(text) == []


@given(st.lists(st.text(max_size=8) | st.sampled_from(["token=", "ghp_", noise(40), "\n"])))
def test_masking_keeps_every_line(parts):
    text = "".join(parts)
    assert masked(text).count("\n") == text.count("\n")
