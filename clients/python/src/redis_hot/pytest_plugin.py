"""pytest loads this when the package is installed."""

from collections.abc import Iterator

import pytest

from .testing import HotServer


@pytest.fixture
def hot_server() -> Iterator[HotServer]:
    """An empty server with the redis-hot module, for this test alone."""
    with HotServer() as server:
        yield server
