"""Atlas's queries as tools for a model. The MCP server and Atlas's own agent both serve them."""

from atlasd.queries.query import MAX_CHARACTERS, Answer, Asking, Query
from atlasd.queries.table import QUERIES

__all__ = ["MAX_CHARACTERS", "QUERIES", "Answer", "Asking", "Query"]
