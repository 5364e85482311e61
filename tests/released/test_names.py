"""A command, flag, key, MCP tool or Python name that was released stays."""

from tools.promises import present, promised


def test_no_promised_name_is_gone_and_every_name_is_promised():
    now, listed = present(), promised()

    assert not sorted(listed - now), "Programs rely on these. Bring them back."
    assert not sorted(now - listed), "Run `make docs` to promise these."
