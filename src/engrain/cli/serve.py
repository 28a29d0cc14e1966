"""`engrain serve`."""

from engrain.mcp.toolsets import Toolset


def serve(*, host: str = "127.0.0.1", port: int = 8765, toolset: Toolset = "default") -> None:
    """Serve MCP at /mcp, REST at /api/ops and the dashboard at /, until interrupted.

    Args:
        host: The address to listen on. Any but loopback needs a user or an identity provider.
        port: 0 takes a free one.
        toolset: Which tools /mcp lists, unless a client asks for /mcp?toolset=NAME.
    """
    from engrain.http import serving
    from engrain.settings import Settings

    serving.serve(Settings.load(), host=host, port=port, toolset=toolset)
