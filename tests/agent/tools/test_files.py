import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlasd.agent.tools.finding import fits
from atlasd.agent.tools.matching import replaced
from atlasd.agent.tools.rewriting import as_seen, rewritten
from tests.edits.desk import Person, tools_of, workspace_of

NESTED = "def f(x):\n    if x:\n        return 1\n    return 2\n"
_ENDS = st.sampled_from([b"\n", b"\r\n"])
_WORDS = st.sampled_from([b"", b"same", b"caf\xe9", "\u00fc\ufffd".encode(), b"a\x0cb", b"a\rb"])
_LINES = st.lists(st.builds(bytes.__add__, _WORDS, _ENDS), max_size=6).map(b"".join)


@pytest.fixture
def use(repository):
    with tools_of(workspace_of(repository)) as function:
        yield function


@given(st.sampled_from([b"", b"\xef\xbb\xbf"]), _LINES, _WORDS, st.just(b"") | _ENDS, _LINES)
def test_an_edit_changes_no_other_byte(mark, above, beside, end, below):
    content = mark + above + beside + b" size = 1" + end + (below if end else b"")
    text = replaced(as_seen(content), "size = 1", "size = 2")
    assert rewritten(content, text) == content.replace(b"size = 1", b"size = 2")


@pytest.mark.parametrize(
    ("content", "text", "after"),
    [
        (b"a\r\nb\r\n", "new\na\nnew\nb\nnew\n", b"new\r\na\r\nnew\r\nb\r\nnew\r\n"),
        (b"a\r\nb", "a\nb\nc", b"a\r\nb\r\nc"),
        (b"a\n", "a\r\nb\r\n", b"a\nb\n"),
        (b"a", "a\nb\n", b"a\nb\n"),
    ],
)
def test_new_lines_end_as_their_neighbours_do(content, text, after):
    assert rewritten(content, text) == after


def test_a_change_that_would_garble_bytes_is_refused():
    with pytest.raises(UsageError, match="not UTF-8"):
        rewritten(b"\xe9 \xef\n", "\ufffd\n")


@pytest.mark.parametrize(
    ("text", "old", "new", "after"),
    [
        (
            NESTED,
            "if x:\n    return 1\n",
            "if x:\n    if y:\n        return 1\n",
            NESTED.replace("        return 1", "        if y:\n            return 1"),
        ),
        (
            "\tif x {\n\t\ty()\n\t}\n",
            "    if x {\n        y()",
            "    if x {\n        y()\n            z()",
            "\tif x {\n\t\ty()\n\t\t\tz()\n\t}\n",
        ),
        ("a  =  1 \nb = 2\nc\n", "a = 1\nb = 2", "a = 1\nb = 3", "a  =  1 \nb = 3\nc\n"),
        ("a\nb  b\nc\n", "b b\n", "", "a\nc\n"),
    ],
)
def test_whitespace_is_forgiven_and_the_new_text_is_indented_to_fit(text, old, new, after):
    assert replaced(text, old, new) == after


@pytest.mark.parametrize(
    ("text", "old", "said"),
    [
        (NESTED, "return", r"2 places \(lines 3, 4\)"),
        ("aaa\n", "aa", "not unique"),
        ("a  b\na   b\n", "a b", "not unique"),
        (NESTED, "    if x:\n        return 11", "line 3 has `return 1`"),
        (NESTED, "return 1\nreturn 2", "not found"),
        (NESTED, "2\t    if x:", "line numbers"),
        (NESTED, "", "empty"),
        (NESTED, "\t\n", "not found"),
        ("a = 1\nb = 2\n", "invented", "holds just this:\na = 1\nb = 2"),
        pytest.param("a = 1\n" * 500, "invented", "Read the file", id="long"),
    ],
)
def test_an_edit_needs_exactly_one_match(text, old, said):
    with pytest.raises(UsageError) as error:
        replaced(text, old, "new")
    assert re.search(said, f"{error.value.cause} {error.value.fix}")


def test_read_pages_through_a_file_and_names_what_it_cannot_show(repository, use):
    repository.write({"a": "one\r\ntwo\r\nthree", "d/wide": "x" * 9000, "d/bin": b"\0", "e": ""})
    page = use("read", path="a", offset=2, limit=1).text
    assert page == "2\ttwo\n[Lines 2 to 2 of 3. Go on with `offset` 3.]"
    said = {"d/wide": "7,000 more", "d/bin": "binary", "d": "bin", "e": "empty", "f": "no file"}
    for path, words in said.items():
        assert words in use("read", path=path).text
    assert use("read", path=".git/config").refused
    assert use("read", path="../elsewhere").refused


def test_write_does_not_overwrite_what_was_saved_since_the_read(repository, use):
    repository.write({"a": "one\r\n"})
    use("read", path="a")
    repository.write({"a": "one\r\nmine\r\n"})
    assert not use("edit", path="a", old="one", new="ONE").failed
    assert "Read it again" in use("write", path="a", content="two\n").text
    use("read", path="a")
    assert use("write", path="a", content="two\nmine\n").changed == ("a",)
    assert repository.read("a") == "two\r\nmine\r\n"


def test_a_mask_is_never_written_over_a_secret(repository, use):
    repository.write({".env": "KEY=value\n"})
    assert use("write", path=".env", content="KEY=[hidden key]\nMORE=1\n").failed
    assert repository.read(".env") == "KEY=value\n"


def test_parallel_edits_to_one_file_all_land(repository):
    repository.write({"a": "".join(f"line {n}\n" for n in range(4))})

    def edit(number):
        with tools_of(workspace_of(repository)) as use:
            return use("edit", path="a", old=f"line {number}", new=f"done {number}").failed

    with ThreadPoolExecutor(4) as pool:
        assert not any(list(pool.map(edit, range(4))))
    assert repository.read("a") == "".join(f"done {n}\n" for n in range(4))


def test_grep_and_glob_see_new_files_but_nothing_ignored_or_outside(repository, use, tmp_path):
    repository.commit(
        {".gitignore": "*.log\n", "src/a.py": "x\nHeron = 1\n", "moved/b.py": "heron"}
    )
    repository.write({"new.txt": "-heron\n", "run.log": "heron\n", "many": "same\n" * 200})
    (repository.root / "moved").rename(tmp_path / "outside")
    (repository.root / "moved").symlink_to(tmp_path / "outside")
    found = use("grep", pattern=r"-?heron\b", ignore_case=True).text
    assert found == "new.txt:1:-heron\nsrc/a.py:2:Heron = 1"
    assert use("grep", pattern="eron", glob="*.py").text == "src/a.py:2:Heron = 1"
    assert use("grep", pattern="same").text.count("\n") == 100
    assert "No line matches" in use("grep", pattern="otter").text
    assert "Mend the regular expression" in use("grep", pattern="(").text
    assert use("grep", pattern="heron", path="moved").refused
    assert use("glob", pattern="*.{txt,log}").text == "new.txt"


@pytest.mark.parametrize(
    ("pattern", "fitting"),
    [
        ("*.py", "a.py s/a.py s/t/a.py"),
        ("s/*.py", "s/a.py"),
        ("s/**/*.py", "s/a.py s/t/a.py"),
        ("./*.py", "a.py"),
        ("s/t/", "s/t/a.py"),
    ],
)
def test_a_glob_reads_as_in_gitignore(pattern, fitting):
    assert [p for p in ("a.py", "s/a.py", "s/t/a.py") if fits(pattern, p)] == fitting.split()


def test_the_model_can_keep_tasks_and_ask_the_user(repository):
    person = Person("SQLite", "")
    with tools_of(workspace_of(repository, person=person)) as use:
        tasks = [{"text": "Read", "status": "done"}, {"text": "Mend", "status": "doing"}]
        assert use("tasks", tasks=tasks).text == "1 of 2 done\n[x] Read\n[>] Mend"
        assert "SQLite" in use("ask_user", question="Which?", options=["SQLite"]).text
        assert "no answer" in use("ask_user", question="Sure?").text
    assert person.asked == [("Which?", ("SQLite",)), ("Sure?", ())]
