"""Opens the store that the settings name, for one user on their own machine."""

from pathlib import Path

import engrain.operations  # noqa: F401
from engrain.catalogue.context import Runtime
from engrain.catalogue.dispatch import Dispatcher, LocalBackend
from engrain.settings import Settings


def open_dispatcher(
    settings: Settings, *, client: str, folder: Path | None, patience: float | None = None, bulk: bool = False
) -> Dispatcher:
    """Close it with `dispatcher.backend.close()`."""
    backend = LocalBackend(Runtime(settings, patience=patience, bulk=bulk))
    return Dispatcher(backend, settings, client=client, folder=folder)
