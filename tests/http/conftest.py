from contextlib import ExitStack

import pytest

from tests.support.provider import running_provider
from tests.support.server import running_server


@pytest.fixture
def server(location):
    """On both databases."""
    with running_server() as served:
        yield served


@pytest.fixture
def serve(new_location):
    """Starts servers with given settings, on one SQLite store: for what does not depend on the database."""
    db = new_location("sqlite")
    with ExitStack() as servers:
        yield lambda **settings: servers.enter_context(running_server(db=db, **settings))


@pytest.fixture
def provider():
    with running_provider() as running:
        yield running
