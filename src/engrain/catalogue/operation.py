"""Declares operations."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from engrain.catalogue.arguments import Arguments
from engrain.settings import Settings
from engrain.store.caller import Caller, Scope

Function = TypeVar("Function", bound=Callable[..., Any])
Needs = Literal["anyone", "nothing", "read", "write", "contribute", "editor", "admin", "server_admin", "local"]
"""`nothing` needs no access to memory, and `anyone` ignores a token's limits too.

`admin` is the admin of one workspace. What spans workspaces needs `server_admin`, and what reads other people's
personal memory or the server's files needs `local`: the database opened directly."""
ADMIN_AREA = "admin"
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
    people_only: bool = False
    """It is never offered over MCP."""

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
        if caller.agent and (self.people_only or not caller.readable_scopes):
            return False
        if self.needs != "anyone" and not caller.token_allows(self.area, writes=self.writes):
            return False
        # Someone whose changes wait for review must not approve them, or change the rule that holds them.
        trusted = not (self.writes and caller.needs_review)
        # Administration goes on while memory is switched off. Everything else touches memory.
        reachable = self.area == ADMIN_AREA or bool(caller.readable_scopes)
        return {
            "anyone": True,
            "nothing": True,
            "read": bool(caller.readable_scopes),
            "write": bool(caller.writable_scopes),
            "contribute": "organization" in caller.writable_scopes,
            "editor": caller.curates and trusted and "organization" in self.scopes(caller),
            "admin": caller.role == "admin" and trusted and reachable,
            "server_admin": caller.administers_server and trusted and reachable,
            "local": caller.is_local and caller.role == "admin",
        }[self.needs]

    def why_not(self, caller: Caller) -> str:
        """What a caller who is refused can do about it."""
        if self.allows(replace(caller, limits=None)):
            return f"This token is limited. Use one that has `{self.area}:{'write' if self.writes else 'read'}`."
        if not caller.readable_scopes and self.area != ADMIN_AREA:
            return "Memory is switched off in this workspace, or your level is `none`. An admin can change either."
        if caller.agent and self.allows(replace(caller, agent=False, needs_review=False)):
            return "An agent cannot run it. A person can, in the dashboard or on the command line."
        return "Ask an admin for it."

    def scopes(self, caller: Caller) -> tuple[Scope, ...]:
        """The values of a `scope` argument that this caller can use here."""
        return caller.writable_scopes if self.writes else caller.readable_scopes


def operation(
    area: str,
    *,
    writes: bool = False,
    needs: Needs | None = None,
    destructive: bool = False,
    feature: Literal["files", "skills", "planning"] | None = None,
    on_checkout: bool = False,
    aliases: Mapping[str, str] | None = None,
    people_only: bool = False,
) -> Callable[[Function], Function]:
    """Add a function to the catalogue. It takes a Context and then its arguments, and returns JSON.

    The docstring's first paragraph is what a model sees in a tool list, and its `Args:` section describes arguments.
    """

    def register(function: Function) -> Function:
        assert function.__doc__ and function.__name__ not in OPERATIONS, function.__name__
        level = needs or ("write" if writes else "read")
        declared = Operation(
            function, area, writes, level, destructive, feature, on_checkout, aliases or {}, people_only
        )
        OPERATIONS[function.__name__] = declared
        return function

    return register
