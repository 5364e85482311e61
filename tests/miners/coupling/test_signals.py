import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.coupling.pairing import Pairing
from atlas_miners.coupling.similarity import Similarity
from atlas_miners.coupling.vocabulary import pack

PAIRS = [
    ("src/shop/cart.py", "tests/test_cart.py"),
    ("src/shop/tax/__init__.py", "tests/test_tax.py"),
    ("render/json.go", "render/json_test.go"),
    ("binding/json.go", "binding/json_test.go"),
    ("web/cart.tsx", "web/__tests__/cart.test.ts"),
    ("src/main/java/a/Cart.java", "src/test/java/a/CartTest.java"),
    ("lib/shop/cart.rb", "spec/shop/cart_spec.rb"),
    ("src/routing/mod.rs", "src/routing/tests.rs"),
]


@pytest.mark.parametrize(("source", "test"), PAIRS)
def test_a_test_pairs_with_its_nearest_namesake_in_its_language(source, test):
    pairing = Pairing(path for pair in PAIRS for path in pair)
    assert (pairing.partners(source), pairing.partners(test)) == ({test}, {source})


def test_a_name_that_many_files_bear_pairs_with_none():
    paths = ["tests/test_models.py", *(f"{app}/models.py" for app in "abcd")]
    assert Pairing(paths).partners("tests/test_models.py") == set()


def test_names_are_alike_by_their_parts():
    texts = [b"retryBackoff", b"retry_backoff", b"something else"]
    _, alike, other = Similarity(list(map(pack, texts))).to(0)
    assert alike > other == 0


@given(st.lists(st.text("abC_ 1é\n", max_size=30), min_size=2, max_size=5))
def test_similarity_is_symmetric_and_between_0_and_1(texts):
    similarity = Similarity([pack(text.encode()) for text in texts])
    assert all(0 <= each <= 1 for each in similarity.to(0))
    assert similarity.to(0)[1] == pytest.approx(similarity.to(1)[0], abs=1e-5)
