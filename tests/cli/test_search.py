import json
import threading

from click.testing import CliRunner

from atlas_store.index import read_index
from atlasd.cli.commands import doctor
from atlasd.cli.quick_search import quick_search
from atlasd.daemon import client
from atlasd.searching import find
from tests.builder import eventually
from tests.embeddings import bag_of_words, serving

PATIENCE = 300
"""The daemon's children have a low priority, so a busy machine keeps them waiting."""
CART = {"shop/cart.py": "def total(items):\n    # no \x1b[31m voucher\n    return sum(items)\n"}


def test_a_result_shows_its_place_its_reason_and_a_harmless_snippet(repository):
    repository.write(CART)
    assert repository.atlas("search", "total", "voucher", cwd="shop").out == (
        "shop/cart.py:1  total  (name: total; text: voucher)\n"
        "     1  def total(items):\n"
        "     2  # no \\x1b[31m voucher\n"
    )
    assert "Nothing matches" in repository.atlas("search", "--", "--xylophone").out
    assert "empty" in repository.atlas("search", "", code=2).err


def test_history_searches_commit_messages(repository):
    fix = repository.commit(CART, "Fix the flaky timeout\n\nThe clock was coarse.")
    repository.commit({"b.txt": "flaky clock"}, "Add notes")
    [hit] = repository.atlas("search", "--history", 'clock" NOT (', "--json").json["results"]
    assert (hit["commit"], hit["paths"]) == (fix, ["shop/cart.py"])
    assert repository.atlas("search", "--history", "flaky").out.startswith(
        f"{fix[:10]}  Fix the flaky timeout  (Test, "
    )


def test_the_daemon_gives_the_same_answer_and_never_a_stale_one(repository, monkeypatch, capsys):
    repository.commit(CART)
    alone = repository.atlas("search", "total", "--json").json
    monkeypatch.chdir(repository.root / "shop")
    assert quick_search(["total", "--json"]) is None
    client.start(repository.repo)
    asked = {"cwd": str(repository.root), "text": "total", "limit": 10}
    assert eventually(lambda: client.ask(repository.repo, "search", asked)) == alone
    assert quick_search(["total", "--limit", "3", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == alone
    assert quick_search(["total", "--history"]) is None
    assert quick_search(["total", "--limit", "0"]) is None
    repository.write({"new.py": "def just_added(): ...\n"})
    assert repository.atlas("search", "just_added").out.startswith("new.py:1")


def test_with_a_daemon_a_sync_leaves_the_vectors_to_it(repository):
    repository.commit({"a.py": "def park_car(): ...\ndef bake(): ...\n"})
    released = threading.Event()
    with serving() as server:
        client.start(repository.repo)
        eventually(lambda: client.status(repository.repo).watching)
        server.model = lambda text: released.wait(PATIENCE) and bag_of_words(text)
        server.bind(repository)
        repository.atlas("sync")
        eventually(lambda: server.requests, PATIENCE)
        assert find(repository.repo, repository.config, "park_car", 1).notes
        released.set()
        eventually(lambda: has_vectors(repository), PATIENCE)
        [found] = find(repository.repo, repository.config, "automobile", 1).results
    assert found.symbol == "park_car"


def has_vectors(repository):
    with read_index(repository.repo) as db:
        return db.row(
            "SELECT 1 FROM vectors JOIN embedders ON id = embedder_id AND name GLOB 'tiny*'"
        )


def examine(repository, monkeypatch, *, code):
    monkeypatch.chdir(repository.root)
    done = CliRunner().invoke(doctor.command, ["--index", "--json"], catch_exceptions=False)
    assert done.exit_code == code
    return {each["name"]: each for each in json.loads(done.stdout)["checks"]}


def test_doctor_tells_sound_vectors_from_a_planted_collapse(repository, monkeypatch):
    parts = ["open", "close", "read", "write", "count", "check", "merge", "split", "sort", "copy"]
    for topic in ("invoice", "socket", "pixel", "grammar"):
        repository.write({f"{topic}.py": "".join(f"def {p}_{topic}(): ...\n" for p in parts)})
    repository.commit()
    sound = examine(repository, monkeypatch, code=0)
    assert [each["status"] for each in sound.values()] == ["ok", "ok", "ok", "warn"]
    assert "majority baseline of 25%" in sound["module probe"]["detail"]
    assert "not checked" in sound["co-change probe"]["detail"]
    with serving() as server:
        server.bind(repository)
        server.model = lambda text: [1.0] * 64
        collapsed = examine(repository, monkeypatch, code=1)
    assert "collapsed: effective rank 1 of 40" in collapsed["collapse"]["detail"]
    assert "no clear signal" in collapsed["module probe"]["detail"]


def test_doctor_does_not_pass_a_repository_with_nothing_to_embed(repository, monkeypatch):
    [only] = examine(repository, monkeypatch, code=0).values()
    assert only["status"] == "warn"


def test_a_line_break_in_a_path_does_not_split_a_result(repository):
    repository.write({"a\nb.py": "def total(): pass\n"})
    assert repository.atlas("search", "total").out.startswith("a\\nb.py:1  total")
