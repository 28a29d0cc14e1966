"""Declares operations."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from engrain.catalogue.arguments import Arguments
from engrain.settings import Settings
from engrain.store.caller import Caller

Function = TypeVar("Function", bound=Callable[..., Any])
Needs = Literal["read", "write", "contribute", "editor", "admin"]
OPERATIONS: dict[str, "Operation"] = {}


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    area: str
    """Groups operations in discovery and the reference, and is what a token can be limited to."""
    writes: bool
    needs: Needs
    destructive: bool = False
    feature: Literal["files", "skills", "planning"] | None = None
    """The setting that switches it off."""
    on_checkout: bool = False
    """It works on the caller's own files, so it runs on their machine and takes a Dispatcher, not a Context."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names that callers use for its arguments."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def description(self) -> str:
        """The docstring without its `Args:` section."""
        paragraphs = (inspect.getdoc(self.function) or "").partition("\nArgs:")[0].strip().split("\n\n")
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @cached_property
    def arguments(self) -> Arguments:
        return Arguments(self.function, self.aliases)

    def switched_on(self, settings: Settings) -> bool:
        return self.feature is None or bool(getattr(settings, self.feature))

    def allows(self, caller: Caller) -> bool:
        return {
            "read": bool(caller.readable_scopes),
            "write": bool(caller.writable_scopes),
            "contribute": "organization" in caller.writable_scopes,
            "editor": caller.curates,
            "admin": caller.role == "admin",
        }[self.needs]


def operation(
    area: str,
    *,
    writes: bool = False,
    needs: Needs | None = None,
    destructive: bool = False,
    feature: Literal["files", "skills", "planning"] | None = None,
    on_checkout: bool = False,
    aliases: Mapping[str, str] | None = None,
) -> Callable[[Function], Function]:
    """Add a function to the catalogue. It takes a Context and then its arguments, and returns JSON.

    The docstring's first paragraph is what a model sees in a tool list, and its `Args:` section describes arguments.
    """

    def register(function: Function) -> Function:
        assert function.__doc__ and function.__name__ not in OPERATIONS, function.__name__
        level = needs or ("write" if writes else "read")
        declared = Operation(function, area, writes, level, destructive, feature, on_checkout, aliases or {})
        OPERATIONS[function.__name__] = declared
        return function

    return register
