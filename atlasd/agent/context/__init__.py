"""What the agent is told of the repository before its first step."""

from atlasd.agent.context.building import Context, build_context
from atlasd.agent.context.manifest import Manifest, load_manifest
from atlasd.agent.context.summaries import Summarise, weak_summariser

__all__ = ["Context", "Manifest", "Summarise", "build_context", "load_manifest", "weak_summariser"]
