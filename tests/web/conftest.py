"""The live page in headless Chromium, on a real server."""

import pytest

from live_page import NOON, App, define, expect_status, stock


@pytest.fixture
def start_app(tmp_path):
    log, started = tmp_path / "app.log", []

    def start(server, arguments=("app.py",)):
        started.append(App(server, log, arguments))
        return started[-1]

    yield start
    for app in started:
        app.stop()
    assert "Traceback" not in log.read_text()


@pytest.fixture
def shop(server):
    """A board on which nothing happens, time included, unless the test does it."""
    define(server, clock="event")
    server.call("HOT.TICK", "products", NOON)
    stock(server)
    return server


@pytest.fixture
def app(start_app, shop):
    return start_app(shop)


@pytest.fixture
def open_tab(window):
    def open_live(address):
        tab = window.new_page()
        tab.goto(address)
        expect_status(tab, "Live")
        return tab

    return open_live


@pytest.fixture
def page(app, open_tab):
    return open_tab(app.address)


@pytest.fixture
def stopped_timers(window):
    """No timer in the page fires until the test runs `window.clock`. List it before `page`."""
    window.clock.install(time=0)
    window.clock.pause_at(86_400)
