"""The MCP server, for any transport. The catalogue is imported at the first request, after the handshake."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext

from engrain import __version__
from engrain.mcp.instructions import INSTRUCTIONS
from engrain.mcp.toolsets import Toolset

if TYPE_CHECKING:
    from engrain.catalogue.dispatch import Dispatcher

Request = ServerRequestContext[Any]


def client_name(request: Request) -> str:
    known = request.session.client_params
    return known.client_info.name if known else "mcp"


def build_server(toolset: Toolset, dispatcher_for: Callable[[Request], "Dispatcher"]) -> Server[Any]:
    """`dispatcher_for` runs on a worker thread, once for each request."""

    async def on_list_tools(request: Request, _: object) -> types.ListToolsResult:
        def run() -> types.ListToolsResult:
            dispatcher = dispatcher_for(request)
            from engrain.mcp import tools

            return tools.list_tools(dispatcher, toolset)

        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)

    async def on_call_tool(request: Request, call: types.CallToolRequestParams) -> types.CallToolResult:
        def run() -> types.CallToolResult:
            try:
                dispatcher = dispatcher_for(request)
                from engrain.mcp import tools

                return tools.call_tool(dispatcher, toolset, call.name, call.arguments)
            except Exception as error:  # the SDK would answer with a bare code that tells a model nothing
                from engrain.mcp import tools

                return tools.refusal(error)

        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)

    return Server(
        "engrain",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
    )
