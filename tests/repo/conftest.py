from contextlib import ExitStack

import pytest

from tests.support.checkouts import Repo


@pytest.fixture
def new_repo(tmp_path, new_location):
    def new_store():
        return new_location("sqlite")

    with ExitStack() as stack:
        yield lambda name, store=None, **more: Repo.create(
            tmp_path / name, store or new_store(), stack, new_store, **more
        )


@pytest.fixture
def repo(new_repo):
    """On SQLite alone, for behaviour that lies in git and the files."""
    return new_repo("shop")


@pytest.fixture
def stored(new_repo, location):
    """On each database."""
    return new_repo("shop", location)
