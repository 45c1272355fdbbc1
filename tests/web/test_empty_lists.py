"""An empty list gives the true reason."""

from playwright.sync_api import expect

from live_page import NOON, choose_country, slider, view

FILTERED = "Nothing here matches your filters."
NOT_RISING = "Nothing is busier than usual."


def expect_notes(page, notes):
    """Of those that are empty among Trending, Rising, Today and the brands."""
    expect(page.locator(".ranking .empty:visible, #brands .empty:visible")).to_have_text(notes)


def sell_out(server, *items):
    for item in items:
        server.call("HOT.SET", "products", item, "AVAILABLE", 0)


def test_weights_of_zero(page):
    slider(page, "view").fill("0")
    trending = "Only likes count now. No likes lately."
    rising = f"Only likes count now. {NOT_RISING}"
    expect_notes(page, [trending, rising, "Only likes count now. No likes yet today.", trending])
    slider(page, "like").fill("0")
    expect_notes(page, ["Both weights are 0, so nothing scores. Raise one to fill this list."] * 4)
    slider(page, "view").fill("1")
    expect_notes(page, [])


def test_filters_that_match_nothing(page):
    page.get_by_role("radio", name="outdoors").check()
    page.get_by_label("Price").select_option("Under $50")
    expect_notes(page, [FILTERED] * 4)


def test_filters_are_not_blamed_for_a_list_that_is_empty_without_them(page, shop):
    shop.call("HOT.TICK", "products", NOON + 60_000)
    expect_notes(page, [NOT_RISING])
    page.get_by_role("radio", name="outdoors").check()
    page.get_by_label("Price").select_option("Under $50")
    expect_notes(page, [FILTERED, NOT_RISING, FILTERED, FILTERED])


def test_stock_that_has_sold_out(page, shop):
    sell_out(shop, "tent")
    page.get_by_role("radio", name="outdoors").check()
    expect_notes(page, ["Everything that would be here is sold out."] * 4)
    sell_out(shop, "kettle", "mug")
    expect_notes(page, ["Everything is sold out."] * 4)


def test_a_country_that_is_quiet_or_wants_what_has_sold_out(page, shop):
    choose_country(page, "Italy")
    trending = "No views or likes in Italy lately."
    rising = "Nothing is busier than usual in Italy."
    expect_notes(page, [trending, rising, "No views or likes in Italy yet today.", trending])
    view(shop, "tent", 1, "IT")
    sell_out(shop, "tent")
    expect_notes(page, ["Everything that would be here is sold out."] * 4)


def test_products_with_no_brand_and_then_no_products(page, shop):
    view(shop, "wok", 1)
    sell_out(shop, "kettle", "tent", "mug")
    expect_notes(page, ["No brand is trending."])
    for item in ("kettle", "tent", "mug", "wok"):
        shop.call("HOT.DEL", "products", item)
    expect_notes(page, ["The shop has no products."] * 4)
    expect(page.locator("#sold-out code")).to_be_empty()
