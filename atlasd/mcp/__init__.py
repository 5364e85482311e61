"""Atlas as an MCP server."""
