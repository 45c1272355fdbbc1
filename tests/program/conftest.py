import pytest

from program import Program


@pytest.fixture
def hot(server):
    return Program(server.url)
