"""`engrain hook EVENT --client NAME`. Whatever goes wrong, it prints JSON or nothing and exits 0."""

import json
import os
import sys
from contextlib import suppress

from engrain.hooks.payload import Payload
from engrain.mirror.folder import find

EVENTS = ("session-start", "prompt", "file")
_MAX_PAYLOAD_BYTES = 32 * 2**20


def run_hook(arguments: list[str]) -> None:
    words = [word for argument in arguments for word in argument.split("=")]
    event = next((word for word in words if word in EVENTS), None)
    client = words[words.index("--client") + 1].lower() if "--client" in words[:-1] else "claude"
    # Clients take a failure for a wish to block the user's work, so nothing may escape.
    with suppress(Exception):
        if event is None:
            print(f"Usage: engrain hook {'|'.join(EVENTS)} --client NAME", file=sys.stderr)
            return
        data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_PAYLOAD_BYTES)
        output = answer(event, client, data).encode(errors="replace")
        while output:  # unbuffered, or a client that has hung up would fail the flush at exit
            output = output[os.write(sys.stdout.fileno(), output) :]


def answer(event: str, client: str, data: bytes) -> str:
    payload = Payload(event, client, data)
    folder = next(filter(None, map(find, payload.folders())), None)
    text = ""
    if folder:
        from engrain.hooks.events import context_for

        text = context_for(payload, folder)
    reply = payload.reply(text)
    return "" if reply is None else json.dumps(reply, ensure_ascii=False) + "\n"
