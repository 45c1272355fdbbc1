"""Fixtures for real servers. REDIS_SERVER names the binary, and HOT_MODULE the library."""

import signal
from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

import pytest

from redis_servers import MODULE, Cluster, Server
from server_clock import ServerClock
from web_console import Console

pytest_plugins = ["browsers"]

Report = TypeVar("Report", pytest.TestReport, pytest.CollectReport)

# A job in the background ignores Ctrl-C, and so would the programs that tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    return failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    return failed_if_skipped((yield))


def failed_if_skipped(report: Report) -> Report:
    """A run must not pass without a check that it promises."""
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"no test may be skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.fixture
def start_server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Server]]:
    """Starts servers with extra arguments, and stops them when the test ends."""
    if not MODULE.exists():
        pytest.fail(f"{MODULE} is missing: run `cargo build --release --lib`, or set HOT_MODULE")
    started: list[Server] = []

    def start(*options: str, **settings: Any) -> Server:
        started.append(Server(tmp_path_factory.mktemp("server"), *options, **settings))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def server(start_server: Callable[..., Server]) -> Server:
    return start_server()


@pytest.fixture
def clock(tmp_path_factory: pytest.TempPathFactory) -> ServerClock:
    return ServerClock(tmp_path_factory.mktemp("clock"))


@pytest.fixture
def replica(start_server: Callable[..., Server], server: Server) -> Server:
    """A replica of `server`, with its link up."""
    follower = start_server()
    follower.follow(server)
    return follower


@pytest.fixture
def cluster(start_server: Callable[..., Server]) -> Cluster:
    return Cluster(start_server, size=3)


@pytest.fixture
def start_console() -> Iterator[Callable[..., Console]]:
    started: list[Console] = []

    def start(server_url: str, *options: str, password: str = "") -> Console:
        started.append(Console(server_url, *options, password=password))
        return started[-1]

    yield start
    for console in started:
        console.stop()
