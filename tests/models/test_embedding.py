import json
from functools import partial

import pytest

from atlas_miners.index import sync
from atlas_miners.vectors import filling
from atlas_store.errors import AtlasError, UsageError
from atlasd.models.embedding import bind_embedder, embed_pending
from atlasd.models.endpoint import Endpoint
from atlasd.searching import find
from tests.embeddings import bag_of_words, serving

CODE = {
    "a.py": "def park_car():\n    return car\n\n\ndef bake_bread():\n    return flour\n",
    "b.py": "def water_plants():\n    return can\n",
    "tests/test_a.py": "def test_secretly():\n    pass\n",
}


@pytest.fixture
def server():
    with serving() as started:
        yield started


@pytest.fixture
def bound(repository, server):
    repository.write(CODE)
    server.bind(repository)
    return repository


def embed(repository, **options):
    sync(repository.repo, repository.config)
    return embed_pending(repository.repo, repository.config, **options)


def search(repository, text):
    return find(repository.repo, repository.config, text, 10)


def bind(repository, **role):
    repository.write({".git/atlas/models.yaml": json.dumps({"roles": {"embedder": role}})})


def test_a_model_finds_by_meaning_and_a_query_never_waits_for_its_vectors(bound, server):
    before = search(bound, "automobile")
    assert (before.results, server.requests) == ([], [])
    assert "0 of 2 source files" in before.notes[0]
    assert embed(bound) == []
    after = search(bound, "automobile")
    assert (after.results[0].symbol, after.results[0].why) == ("park_car", ["similar meaning"])
    assert after.notes == []
    assert set(server.requests) == {("/v1/embeddings", None, "tiny")}
    assert not any("secretly" in text for text in server.texts)


def test_vectors_never_outrank_an_exact_name(bound, server):
    bound.write({"tests/test_b.py": "automobile = 1\n"})
    embed(bound)
    assert [hit.symbol for hit in search(bound, "automobile").results[:2]] == [
        "automobile",
        "park_car",
    ]


def test_only_new_text_is_embedded(bound, server):
    embed(bound)
    server.texts.clear()
    embed(bound)
    assert server.texts == []
    (bound.root / "b.py").rename(bound.root / "moved.py")
    bound.write({"a.py": CODE["a.py"].replace("flour", "yeast")})
    embed(bound)
    assert [text for text in server.texts if "def " in text] == [
        "bake_bread\ndef bake_bread():\nreturn yeast"
    ]


def test_another_model_does_not_use_the_vectors_of_the_first(bound, server):
    embed(bound)
    server.bind(bound, model="other")
    assert search(bound, "automobile").results == []
    server.bind(bound)
    assert search(bound, "automobile").results[0].symbol == "park_car"


@pytest.mark.parametrize(
    "model", [partial(bag_of_words, seed="new"), lambda text: bag_of_words(text)[:48]]
)
def test_a_model_that_changes_under_its_name_is_noticed(bound, server, model):
    embed(bound)
    server.model = model
    stale = search(bound, "automobile")
    assert stale.results == []
    assert "not those of the model" in stale.notes[0]
    embed(bound, recheck=True)
    assert search(bound, "automobile").results[0].symbol == "park_car"


def test_vectors_of_another_length_are_not_stored(bound, server):
    server.model = lambda text: bag_of_words(text)[: 32 if "def " in text else 64]
    assert "different lengths" in embed(bound)[0]
    assert "0 of 2 source files" in search(bound, "bread").notes[0]


def test_an_interrupted_fill_keeps_what_it_made(bound, server, monkeypatch):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(filling, "_BATCH", 1)
    with pytest.raises(KeyboardInterrupt):
        embed(bound, progress=interrupt)
    assert "1 of 2 source files" in search(bound, "bread").notes[0]


def test_a_failing_server_costs_the_vectors_and_nothing_else(bound, server):
    server.script = [(500, {}, "out of memory")]
    [warning] = embed(bound)
    assert "status 500 out of memory" in warning
    embed(bound)
    server.script = [(503, {}, "busy")]
    found = search(bound, "baking bread")
    assert found.results[0].symbol == "bake_bread"
    assert "Searched without vectors" in found.notes[0]


def test_a_busy_server_is_asked_again(bound, server):
    server.script = [(429, {"Retry-After": "0"}, "")] * 2
    assert embed(bound) == []
    assert not server.script


def test_the_key_is_sent_but_never_shown_or_redirected(bound, server, monkeypatch):
    server.bind(bound, api_key_env="TINY_KEY")
    assert "is not set" in embed(bound)[0]
    monkeypatch.setenv("TINY_KEY", "hush")
    server.script = [(401, {}, "bad key hush"), (302, {"Location": f"{server.url}/moved"}, "")]
    assert "bad key [key]" in embed(bound)[0]
    assert "status 302" in embed(bound)[0]
    assert server.requests == [("/v1/embeddings", "Bearer hush", "tiny")] * 2


def test_a_reply_that_holds_no_vectors_is_an_error(server):
    one = '{{"data": [{{"index": 0, "embedding": {}}}]}}'.format
    for body in ("<html>", "[]", '{"data": []}', one("[]"), one("[NaN]"), one('"AAAA"')):
        server.script = [(200, {}, body)]
        with pytest.raises(AtlasError, match="one vector for each text"):
            Endpoint(server.url, "tiny", None, patient=False).embed(["text"])


def test_an_address_that_cannot_be_read_is_an_error():
    with pytest.raises(AtlasError, match="Invalid IPv6 URL"):
        Endpoint("http://[bad", "tiny", None, patient=False).embed(["text"])


def test_a_cloned_repository_cannot_name_an_endpoint(bound, server):
    (bound.root / ".atlas").mkdir()
    (bound.root / ".git/atlas/models.yaml").rename(bound.root / ".atlas/models.yaml")
    assert "atlas approve" in bound.atlas("sync").err
    assert server.requests == []


def test_an_incomplete_role_is_refused(repository):
    for role, fault in (
        ({"model": "m"}, "no `provider`"),
        ({"provider": "openai-compatible"}, "lacks"),
    ):
        bind(repository, **role)
        with pytest.raises(UsageError, match=fault):
            bind_embedder(repository.config, patient=False)


@pytest.mark.slow
def test_the_onnx_model_comes_from_its_hub_or_from_a_folder(repository, home, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(home / "hub"))
    repository.write(CODE)
    bind(repository, provider="onnx")
    assert "Warning" not in repository.atlas("sync", timeout=600).err
    from_hub = repository.atlas("search", "vehicle", "--json").json
    assert from_hub["results"][0]["symbol"] == "park_car"
    [folder] = home.glob("hub/**/snapshots/*")
    bind(repository, provider="onnx", folder=str(folder))
    repository.atlas("sync")
    assert repository.atlas("search", "vehicle", "--json").json == from_hub


@pytest.mark.slow
def test_a_folder_with_no_usable_model_is_named_as_the_cause(repository, tmp_path):
    repository.write(CODE)
    bind(repository, provider="onnx", folder=str(tmp_path))
    assert "holds no ONNX model" in embed(repository)[0]
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("junk")
    assert "cannot be used" in embed(repository)[0]
