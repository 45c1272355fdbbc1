"""Boards whose time, names or number of signals are unlike the shop's."""

import json

import pytest
from playwright.sync_api import expect

from console_page import NOON, SHOP, card, enter, expect_rows

COUNT = {"kind": "count", "dedup": "none"}


def define(server, **definition):
    server.call("HOT.DEFINE", "odd", json.dumps(definition))


@pytest.mark.parametrize(("zone", "time"), [("+09:00", "9:00 PM"), ("+05:30:15", "12:00 PM UTC")])
def test_a_time_is_in_utc_if_the_browser_lacks_the_zone(visit, shop, zone, time):
    define(shop, clock="event", timezone=zone)
    shop.call("HOT.VIEW", "odd", "mug", "ann", "AT", NOON)
    expect(card(visit("/board?board=odd"), "Contents")).to_contain_text(f"Jun 15, 2025, {time}")


def test_an_event_clock_has_no_time_before_its_first_event(visit, shop):
    define(shop, **SHOP)
    for screen in ["/board", "/item"]:
        tab = visit(f"{screen}?board=odd&item=mug")
        expect(tab.locator("main")).to_contain_text("begins with its first event")


@pytest.mark.parametrize("name", ["404", "add-to-cart", "score", "constructor"])
def test_the_example_expressions_work_with_any_name(visit, shop, name):
    define(shop, signals={name: COUNT | {"weight": 2}})
    for item, value in [("mug", 5), ("jug", 1)]:
        shop.call("HOT.ADD", "odd", name, item, "ann", "VALUE", value)
    tab = visit("/list?board=odd")
    for label in ["Filter", "Order by"]:
        enter(tab, label, tab.get_by_label(label).get_attribute("placeholder"))
    expect_rows(tab, ["1 new mug 5 5"])


@pytest.mark.parametrize("device", [{"viewport": {"width": 1300, "height": 800}}])
def test_an_underscore_can_be_seen_in_an_expression(visit):
    field, pictures = visit("/list?board=shop").get_by_label("Filter"), set()
    for text in ["a_b", "a b"]:
        field.evaluate("(field, text) => field.placeholder = text", text)
        pictures.add(field.screenshot())
    assert len(pictures) == 2


def test_a_tiny_weight_is_not_shown_as_0(visit, shop):
    define(shop, signals={"bytes": COUNT | {"weight": 1e-7}})
    shop.call("HOT.ADD", "odd", "bytes", "mug", "ann", "VALUE", 5_000_000)
    why = card(visit("/item?board=odd&item=mug"), "Why it stands there")
    expect_rows(why, ["bytes 5,000,000 0.0000001 0.5"])


def test_the_score_is_in_sight_beside_16_signals(visit, shop):
    define(shop, signals={f"signal_number_{number}": COUNT for number in range(16)})
    shop.call("HOT.ADD", "odd", "signal_number_0", "mug", "ann")
    expect(visit("/list?board=odd").locator("td strong")).to_be_in_viewport()
