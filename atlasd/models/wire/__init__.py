"""One streamed call through pydantic-ai. It takes seconds to import, so only a call imports it."""

import os

# pydantic-ai would otherwise ask a server that the user never configured for its latest version.
os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
