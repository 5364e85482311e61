from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd.hooks.agents.apply_patch import writes_of
from atlasd.hooks.agents.shell_writes import plainly_written
from atlasd.hooks.agents.tools import swapped


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("echo x > a.py", ["a.py"]),
        ("make 2>&1 >>'b c.py' | tee -a d.py", ["b c.py", "d.py"]),
        ("cd src && rm -f a 2>/dev/null; git mv b c", ["src/a", "src/b", "src/c"]),
        ("cat > a.py <<'END'\nrm b.py\nx > c.py\nEND\nrm d.py", ["a.py", "d.py"]),
        ("sed -i 's/a/b/' old.py", ["old.py"]),
        ("cp old.py src", ["src/old.py"]),
        ("cp old.py /elsewhere/x", []),
        ("sed -n 1,5p old.py; cat < old.py; git add old.py", []),
        ("grep '>' old.py; echo \"a > old.py\" # > old.py", []),
        ("git rm --cached old.py; [[ a > old.py ]]", []),
        ("cd $SOMEWHERE; rm old.py", []),
        ("(cd src; ls); rm old.py", []),
        ("rm $FILE ~/x", []),
    ],
)
def test_only_what_a_command_is_sure_to_write_is_found(tmp_path, command, written):
    (tmp_path / "src").mkdir()
    (tmp_path / "old.py").touch()
    assert plainly_written(command, tmp_path, tmp_path) == written


@given(st.lists(st.sampled_from([*"'\"\\ \n<>;&|()#$\0\ud800a", "cd", "cp", "git", "<<E", "rm "])))
def test_no_command_is_too_odd_to_read(parts):
    root = Path("/no such root")
    assert not any(each.startswith("/") for each in plainly_written("".join(parts), root, root))


def patched(content, body):
    [write] = writes_of(b"*** Begin Patch\n*** Update File: a\n" + body + b"*** End Patch", Path())
    swaps = write.swaps(content)
    return swapped(content, swaps) if swaps else None


@pytest.mark.parametrize(
    ("body", "result"),
    [
        (b"@@ b:\n-  x\n+  y\n", b"a:\n  x\nb:\n  y\n"),
        (b"-x \n+  y\n", b"a:\n  y\nb:\n  x\n"),
        (b"@@\n-  x\n+  y\n*** End of File\n", b"a:\n  x\nb:\n  y\n"),
        (b"@@\n a:\n+  w\n@@\n-  x\n b:\n", b"a:\n  w\nb:\n  x\n"),
        (b"@@\n+c\n", b"a:\n  x\nb:\n  x\nc\n"),
        (b"@@\n-absent\n+y\n", None),
    ],
)
def test_a_patch_finds_its_place_by_text(body, result):
    assert patched(b"a:\r\n  x\r\nb:\r\n  x\r\n", body) == result


@given(st.lists(st.sampled_from([b"@@", b"@@ x", b"-x", b"+y", b" x", b"", b"*** End of File"])))
def test_a_patch_of_any_shape_writes_no_line_that_it_does_not_hold(rows):
    result = patched(b"x\nx\n", b"".join(row + b"\n" for row in rows))
    assert set((result or b"").split()) <= {b"x", b"y"}
