"""The console in headless Chromium, on a real server."""

import json

import pytest
from playwright.sync_api import expect

from console_page import DAY, NOON, SHOP


@pytest.fixture
def shop(server):
    """Nothing happens on it, time included, unless the test does it. Today's order is the reverse
    of yesterday's: kettle, teapot, mug."""
    server.call("HOT.DEFINE", "shop", json.dumps(SHOP))
    goods = {"kettle": ("Blue kettle", 39), "teapot": ("Teapot", 18), "mug": ("Mug", 5)}
    for item, (name, price) in goods.items():
        brand = "Other" if item == "mug" else "Acme"
        data = json.dumps({"name": name, "price": price, "brand": brand})
        server.call("HOT.SET", "shop", item, "DATA", data)
    for time, counts in [(NOON - DAY, [1, 2, 3]), (NOON, [6, 4, 1])]:
        for item, count in zip(goods, counts, strict=True):
            for number in range(count):
                country = "KR" if item != "kettle" or number == 0 else "DE"
                options = "AT", time, "IN", "country", country
                server.call("HOT.VIEW", "shop", item, f"user:{number}", *options)
    server.call("HOT.LIKE", "shop", "mug", "user:0")
    return server


@pytest.fixture
def console_options():
    return ["--allow-writes"]


@pytest.fixture
def console(start_console, shop, console_options):
    return start_console(shop.url, *console_options)


@pytest.fixture
def visit(window, console):
    """Opens a path in a new tab, with the secret. No tab may ask another site for anything."""
    addresses = set()
    window.on("request", lambda request: addresses.add("/".join(request.url.split("/")[:3])))

    def open_tab(path):
        tab = window.new_page()
        tab.goto(f"{console.address}{path}{'&' if '?' in path else '?'}key={console.secret}")
        expect(tab.locator("#status")).to_have_text("Live")
        return tab

    yield open_tab
    assert addresses == {console.address}
