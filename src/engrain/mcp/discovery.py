"""Meta tools: they reach the rest of the catalogue without listing it in every conversation."""

from collections.abc import Callable
from typing import Any

from engrain.catalogue.dispatch import Dispatcher
from engrain.catalogue.operation import Operation
from engrain.errors import Invalid
from engrain.store.record import Json

META_TOOLS: dict[str, Operation] = {}


def meta_tool(*, writes: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        aliases = {"tool_name": "name", "tool": "name", "category": "area"}
        META_TOOLS[function.__name__] = Operation(function, "meta", writes, "read", destructive=writes, aliases=aliases)
        return function

    return register


@meta_tool()
def discover_tools(dispatcher: Dispatcher, area: str | None = None) -> Json:
    """List Engrain's other tools: documents, entities, skills, plans, wiki, graph and more."""
    by_area: dict[str, list[Operation]] = {}
    for operation in dispatcher.offered():
        by_area.setdefault(operation.area, []).append(operation)
    if not area:
        return {"areas": {name: [operation.name for operation in found] for name, found in sorted(by_area.items())}}
    if area.lower() not in by_area:
        raise Invalid(f"`area` must be one of: {', '.join(sorted(by_area))}.")
    return {"tools": {operation.name: operation.summary for operation in by_area[area.lower()]}}


@meta_tool()
def describe_tool(dispatcher: Dispatcher, name: str) -> Json:
    """Show a tool's arguments."""
    found = dispatcher.operation(name)
    return {"name": name, "description": found.description, "writes": found.writes, "arguments": found.arguments.schema}


@meta_tool(writes=True)
def execute_tool(dispatcher: Dispatcher, name: str, arguments: dict[str, Any] | None = None) -> Any:
    """Run any tool by name."""
    return dispatcher.call(name, arguments)
