"""Runs operations by name: in this process, on a server, or on the caller's checkout."""

import difflib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from engrain.catalogue.context import Context, Runtime
from engrain.catalogue.operation import OPERATIONS, Operation
from engrain.errors import Forbidden, NotFound
from engrain.secrets import find_secret
from engrain.settings import Settings
from engrain.store.caller import Caller
from engrain.store.record import Json

AfterCall = Callable[["Dispatcher", Operation, Json, Any], None]
_AFTER_CALL: list[AfterCall] = []


def after_call(listener: AfterCall) -> AfterCall:
    """Run `listener(dispatcher, operation, arguments, result)` after each call that a user makes from a folder."""
    _AFTER_CALL.append(listener)
    return listener


class Backend(Protocol):
    """Where the store is."""

    def allows(self, operation: Operation) -> bool: ...

    def run(self, operation: Operation, arguments: Json, client: str) -> Any: ...

    def warm_up(self) -> None:
        """Get ready for a long run of calls, without waiting."""

    def close(self) -> None: ...


class LocalBackend:
    """A store that this process has open, used as one caller."""

    def __init__(self, runtime: Runtime, caller: Caller | None = None) -> None:
        self.runtime = runtime
        self.caller = caller or Caller()

    def allows(self, operation: Operation) -> bool:
        return operation.switched_on(self.runtime.settings) and operation.allows(self.caller)

    def run(self, operation: Operation, arguments: Json, client: str) -> Any:
        ctx = Context(self.runtime, replace(self.caller, client=client), operation.name)
        result = operation.function(ctx, **arguments)
        if ctx.proposal_id is not None and isinstance(result, dict):
            return {**result, "status": "pending_review", "proposal_id": ctx.proposal_id}
        return result

    def warm_up(self) -> None:
        self.runtime.search.warm_up()

    def close(self) -> None:
        self.runtime.close()


class Dispatcher:
    """One caller's way to the catalogue. On a server `folder` is None, and checkout operations do not exist."""

    def __init__(self, backend: Backend, settings: Settings, *, client: str, folder: Path | None = None) -> None:
        self.backend = backend
        self.settings = settings
        self.client = client
        self.folder = folder

    def used_from(self, client: str) -> "Dispatcher":
        """The same, with another client's name on what it writes."""
        name = "unknown" if find_secret(client[:500]) else "".join(filter(str.isprintable, client[:100]))
        return Dispatcher(self.backend, self.settings, client=name, folder=self.folder)

    def offered(self) -> list[Operation]:
        return [found for found in OPERATIONS.values() if self._exists(found) and self.backend.allows(found)]

    def operation(self, name: str) -> Operation:
        """The operation of that name, if this caller may run it."""
        found = OPERATIONS.get(name)
        if found is None or not self._exists(found):
            close = difflib.get_close_matches(name[:60], [other.name for other in self.offered()], 3)
            shown = "of that name" if find_secret(name) else ascii(name[:60])
            hint = f"Did you mean {' or '.join(close)}?" if close else "List the operations to find the right one."
            raise NotFound(f"There is no operation {shown}. {hint}")
        if not self.backend.allows(found):
            raise Forbidden(f"Your access does not allow {name}. Ask an admin for it.")
        return found

    def call(self, name: str, arguments: object = None) -> Any:
        """A call from a user, with whatever follows it in their checkout."""
        found = self.operation(name)
        checked = found.arguments.read(arguments)
        result = self._run(found, checked)
        if self.folder is not None:
            for listener in _AFTER_CALL:
                listener(self, found, checked, result)
        return result

    def run(self, name: str, /, **arguments: object) -> Any:
        """A call from a checkout operation or a listener. Nothing follows it."""
        found = self.operation(name)
        return self._run(found, found.arguments.read(arguments))

    def _run(self, found: Operation, arguments: Json) -> Any:
        if found.on_checkout:
            return found.function(self, **arguments)
        return self.backend.run(found, arguments, self.client)

    def _exists(self, found: Operation) -> bool:
        return found.switched_on(self.settings) and (self.folder is not None or not found.on_checkout)
