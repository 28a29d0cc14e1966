"""Reads messages from standard input with a limit on their size, which the SDK's own reader lacks."""

import os
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio.to_thread
from mcp import types
from mcp.shared.message import SessionMessage

MAX_MESSAGE_BYTES = 16 * 2**20  # a 10 MB file in base64 fits
_ID = rb'"id"\s*:\s*(?:(-?\d{1,18})|"([\w.:-]{1,100})")'
# Clients write the id either before `params` or last.
_ID_FIRST, _ID_LAST = re.compile(rb"^\s*\{[^{]*?" + _ID), re.compile(_ID + rb"[^}]*\}\s*$")
_EDGE = 400


class Lines:
    """Takes standard input for itself, so that no child process or library can read or block on the wire."""

    def __init__(self) -> None:
        self._wire = os.fdopen(os.dup(0), "rb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        if sys.platform == "win32":
            from mcp.os.win32.utilities import rebind_std_handle_to_fd

            rebind_std_handle_to_fd(0)
        self.reply: Callable[[SessionMessage], Awaitable[None]]

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(self._next, abandon_on_cancel=True):
            if isinstance(line, str):
                yield line
            else:
                await self.reply(SessionMessage(line))

    def _next(self) -> str | types.JSONRPCError:
        line = self._wire.readline(MAX_MESSAGE_BYTES + 1)
        if len(line) <= MAX_MESSAGE_BYTES:
            return line.decode(errors="replace")
        head, tail = line[:_EDGE], line[-_EDGE:]
        while not tail.endswith(b"\n") and (more := self._wire.readline(2**20)):
            tail = (tail + more)[-_EDGE:]
        found = _ID_FIRST.search(head) or _ID_LAST.search(tail)
        request_id = found and (int(found[1]) if found[1] else found[2].decode())
        message = f"The message is larger than {MAX_MESSAGE_BYTES:,} bytes. Send less at once."
        error = types.ErrorData(code=types.INVALID_REQUEST, message=message, data={"code": "too_large"})
        return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
