"""The real catalogue's words are whole in a window of any width."""

import json
import runpy

import pytest
from playwright.sync_api import expect

from live_page import NOON, WEB, define, expect_receipt, names, press, view

PRODUCTS = runpy.run_path(WEB / "catalogue.py")["PRODUCTS"]
# The narrowest phone, each side of every change of layout, and a wide screen.
WIDTHS = (320, 374, 375, 427, 428, 699, 700, 847, 848, 1199, 1200, 1291, 1292, 1366, 1600)
WORDS = "main :is(.name, .offer, .score, h2, p, button), :is(.ranking, #brands) code, .pill"
CUT_SHORT = """elements => elements.filter(element => {
    const box = element.getBoundingClientRect();
    const frame = (element.closest("li, section") ?? document.body).getBoundingClientRect();
    return element.scrollWidth > element.clientWidth + 1
        || element.scrollHeight > element.clientHeight + 2
        || box.right > frame.right + 1
        || box.bottom > frame.bottom + 1;
}).map(element => element.textContent)"""
BROKEN_WORDS = r"""names => names.flatMap(({firstChild: text}) =>
    [...text.data.matchAll(/\S+/g)].filter(word => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1;
    }).map(String)
)"""


@pytest.fixture
def shop(server):
    define(server, clock="event")
    server.call("HOT.TICK", "products", NOON)
    for product in PRODUCTS:
        data = json.dumps(product.data)
        server.call("HOT.SET", "products", product.item, "TAGS", 1, product.category, "DATA", data)
    return server


def expect_whole_words(page):
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 650})
        assert page.locator(WORDS).evaluate_all(CUT_SHORT) == [], width
        assert page.locator("main .name").evaluate_all(BROKEN_WORDS) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_every_products_name_is_whole(page, shop):
    for first in range(0, len(PRODUCTS), 5):
        leaders = PRODUCTS[first : first + 5]
        for product in leaders:
            view(shop, product.item, 100 * (first + 1))
        for product in leaders:
            expect(names(page).filter(has_text=product.data["name"])).to_have_count(1)
        expect_whole_words(page)


def test_the_longest_headings_and_commands_are_whole(app, shop, open_tab):
    for product in PRODUCTS:
        view(shop, product.item, 1 if product.item == "espresso-cup" else 2, "DE")
    page = open_tab(f"{app.address}?country=DE")
    press(page, "Unleash the bot", "bot")
    expect_receipt(page, "The bot struck.")
    press(page, "Like Espresso cup")
    page.get_by_role("radio", name="outdoors").check()
    page.get_by_label("Price").select_option("Under $150")
    page.get_by_label("Products per seller").select_option("2 per seller")
    expect(page.locator("#today code")).to_contain_text("PARAM most 150 CAP seller 2")
    expect_whole_words(page)
