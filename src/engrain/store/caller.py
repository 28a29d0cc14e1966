"""Who is calling, and with which rights."""

from dataclasses import dataclass
from typing import Literal

Scope = Literal["personal", "organization"]
Role = Literal["admin", "editor", "member"]
Access = Literal["none", "read", "personal", "contribute"]

LOCAL_USER_ID = 1
LOCAL_WORKSPACE_ID = 1


@dataclass(frozen=True, slots=True)
class Caller:
    """The defaults describe local use: the implicit admin of the implicit workspace."""

    user_id: int = LOCAL_USER_ID
    workspace_id: int = LOCAL_WORKSPACE_ID
    role: Role = "admin"
    access: Access = "contribute"
    client: str = "python"
    hidden_folders: frozenset[int] = frozenset()
    needs_review: bool = False
    """Changes to company knowledge become proposals."""
    reviewing: bool = False
    """Other people's pending records are visible. Only the review operations set this."""

    @property
    def curates(self) -> bool:
        return self.role in ("admin", "editor")

    @property
    def readable_scopes(self) -> tuple[Scope, ...]:
        return () if self.access == "none" else ("organization",) if self.access == "read" else _BOTH

    @property
    def writable_scopes(self) -> tuple[Scope, ...]:
        return _BOTH if self.access == "contribute" else ("personal",) if self.access == "personal" else ()


_BOTH: tuple[Scope, ...] = ("personal", "organization")
