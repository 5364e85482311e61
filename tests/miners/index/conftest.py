import pytest

from atlas_miners.index.blobs import prepare
from atlas_miners.syntax.languages import LANGUAGES


@pytest.fixture(autouse=True, scope="session")
def compiled_queries():
    """Forked workers inherit the queries, and need not each compile them."""
    for language in LANGUAGES:
        prepare(language.name)
