import pytest

from tests.outside_agent import Agent, functions


@pytest.fixture
def agent(repository):
    """An agent in a repository in which a person has committed `shop.py`."""
    repository.commit({"shop.py": functions("first", "second", "third")})
    return Agent(repository)
