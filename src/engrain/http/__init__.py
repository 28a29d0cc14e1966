"""The HTTP way in: MCP, REST and the dashboard behind one guard."""
