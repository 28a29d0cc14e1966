"""Asserts on refusals."""

from contextlib import contextmanager

import pytest

from engrain import EngrainError


@contextmanager
def refused(code, match=None):
    with pytest.raises(EngrainError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value.message
