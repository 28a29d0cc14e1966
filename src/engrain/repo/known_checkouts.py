"""Remembers which checkouts on this machine mirror a store, so that an erasure can reach their caches."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from engrain.catalogue.dispatch import Dispatcher, LocalBackend
from engrain.errors import EngrainError
from engrain.mirror import formats
from engrain.mirror.folder import Folder, find


def store_name(dispatcher: Dispatcher) -> str:
    """A digest, since a database URL may hold a password."""
    if isinstance(dispatcher.backend, LocalBackend):
        return formats.digest(dispatcher.settings.db)[:16]
    with suppress(EngrainError):
        if dispatcher.folder and (folder := find(dispatcher.folder)):
            return formats.digest(folder.config().get("server", ""))[:16]
    return "server"


def remember(dispatcher: Dispatcher, folder: Folder) -> None:
    note = _notes(dispatcher) / formats.digest(folder.root)[:16]
    with suppress(OSError, UnicodeError):  # without a writable home, the next call in that checkout still catches up
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(folder.root, encoding="utf-8")


def mirrors(dispatcher: Dispatcher) -> Iterator[Folder]:
    for note in _notes(dispatcher).glob("*"):
        with suppress(OSError, ValueError):
            root = note.read_text(encoding="utf-8")
            if (folder := find(root)) and folder.root == root:
                yield folder
            else:
                note.unlink()


def _notes(dispatcher: Dispatcher) -> Path:
    return platformdirs.user_state_path("engrain", False) / "checkouts" / store_name(dispatcher)
