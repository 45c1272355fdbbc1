import contextlib

import pytest

from drivers import LIBRARIES, MAIN, RESP2_ONLY, Driver
from jvm import NEWEST
from relay import Relay
from topologies import start_sentinel


def pytest_itemcollected(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    library, boot = parameters.get("library"), parameters.get("boot", NEWEST)
    if (library and library not in MAIN) or boot != NEWEST:
        item.add_marker(pytest.mark.release)


@pytest.fixture(params=LIBRARIES)
def library(request):
    return request.param


@pytest.fixture
def start_driver(library):
    """Starts drivers of `library`, by default in the newest protocol that it speaks."""
    started = []

    def start(port, **settings):
        # In RESP3, redis-py 5 follows no redirection, for any command.
        protocol = 2 if library in RESP2_ONLY or library.startswith("redis-py-5") else 3
        started.append(Driver(library, port, **({"protocol": protocol} | settings)))
        return started[-1]

    yield start
    for driver in started:
        driver.stop()


@pytest.fixture
def sentinel(start_server, server, replica, tmp_path):
    return start_sentinel(start_server, server, tmp_path)


@pytest.fixture
def relay(server):
    with contextlib.closing(Relay(server)) as opened:
        yield opened
