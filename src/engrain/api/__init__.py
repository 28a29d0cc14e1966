"""The Python API."""

import os
from pathlib import Path
from typing import Any, Self

from engrain.api.methods import Operations
from engrain.catalogue.dispatch import Dispatcher, LocalBackend
from engrain.connect import open_dispatcher
from engrain.settings import Settings


class Engrain(Operations):
    """Every operation is a method. A refusal raises EngrainError, whose `code` is stable. Threads may share it."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    @classmethod
    def open(cls, path_or_url: str | os.PathLike[str] | None = None, **settings: Any) -> Self:
        """Open a SQLite file or a PostgreSQL database, by default the one in your settings.

        Keyword arguments override settings, as in `embedding_model="none"`.
        """
        chosen = {} if path_or_url is None else {"db": os.fspath(path_or_url)}
        dispatcher = open_dispatcher(Settings.load(**settings, **chosen), client="python", folder=Path.cwd())
        if isinstance(dispatcher.backend, LocalBackend):
            dispatcher.backend.runtime.database.open()
        return cls(dispatcher)

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """Run an operation by name."""
        return self._dispatcher.call(operation, arguments)

    def close(self) -> None:
        self._dispatcher.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
