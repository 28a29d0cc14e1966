"""`engrain mcp`."""

from engrain.mcp.toolsets import Toolset


def mcp(*, toolset: Toolset = "default") -> None:
    """Serve MCP over standard input and output, until the input closes.

    Args:
        toolset: Which tools to list. The default lists the everyday ones and can reach the rest.
    """
    from engrain.mcp.stdio import serve

    serve(toolset)
