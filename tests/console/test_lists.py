"""Finding a board, choosing a list, and looking at an item."""

import json
import re

import pytest
from playwright.sync_api import expect

from console_page import LIST, SHOP, TODAY, card, choose, enter, expect_names, expect_rows, press


def test_a_board_is_found_and_shows_its_health(visit, shop):
    shop.call("HOT.VIEW", "tpyo", "kettle", "ann")
    tab = visit("/")
    expect_names(tab, ["shop", "tpyo"])
    expect(tab.locator("tr", has_text="tpyo")).to_contain_text("A write created it")
    expect(card(tab, "Servers")).to_contain_text("Nothing is saved")
    cells = tab.locator("tr", has_text="shop").locator("td")
    expect(cells.nth(7)).to_have_text("5")
    expect(cells.nth(2)).to_have_text("0")
    for _ in range(50):
        shop.call("HOT.VIEW", "shop", "kettle", "user:0")
    expect(cells.nth(2)).to_have_text(re.compile("^[1-9]"))
    expect(cells.nth(1)).to_have_text("0")
    tab.get_by_label("Search keys").fill("SH")
    expect_names(tab, ["shop"])
    tab.get_by_role("link", name="shop").click()
    tab.get_by_role("link", name="Health").click()
    expect(card(tab, "Contents")).to_contain_text("rows to drain5")
    expect(tab.locator(".bars")).to_contain_text("window:trending")


def test_the_choice_is_in_the_url_and_in_the_command(visit, window):
    window.grant_permissions(["clipboard-read", "clipboard-write"])
    tab = visit(LIST)
    rows = ["1 ▲ 2 Blue kettlekettle 0 6 1.8", "2 = Teapotteapot 0 4 1.2", "3 ▼ 2 Mugmug 1 1 1"]
    expect_rows(tab, rows)
    assert "key=" not in tab.url
    tab.wait_for_function("() => document.querySelector('.sparkline').naturalWidth > 0")
    choose(tab, "ago", "1")
    expect_names(tab, TODAY[::-1])
    choose(tab, "ago", "")
    choose(tab, "segment", "country")
    expect(tab.locator("datalist option")).to_have_count(2)
    tab.locator("input[name=value]").fill("KR")
    enter(tab, "Filter", ".price > 10")
    expect_names(tab, ["Teapot", "Blue kettle"])
    enter(tab, "Order by", ".price")
    choose(tab, "per", "brand")
    expect_names(tab, ["Blue kettle"])

    tab.reload()
    expect_names(tab, ["Blue kettle"])
    press(tab, "Copy")
    assert tab.evaluate("navigator.clipboard.readText()") == (
        "HOT.TOP shop 25 WINDOW today IN country KR BY .price FILTER '.price > 10' CAP brand 1 "
        "DETAILS MOVES"
    )
    tab.go_back()
    expect_names(tab, ["Blue kettle", "Teapot"])
    choose(tab, "window", "trending")
    expect_names(tab, ["Teapot", "Blue kettle"])


@pytest.mark.parametrize(
    ("label", "expression", "marked"),
    [("Filter", '"😀" in tags and price < 50', "price"), ("Order by", "view +* 2", "*")],
)
def test_a_mistake_is_marked_where_it_is(visit, label, expression, marked):
    tab = visit(LIST)
    enter(tab, label, expression)
    expect(tab.locator("mark")).to_have_text(marked)
    expect(tab.get_by_label(label)).to_have_attribute("aria-invalid", "true")
    expect_names(tab, [])
    enter(tab, label, "view")
    expect_names(tab, TODAY)
    expect(tab.locator("mark")).to_have_count(0)


def test_a_long_list_has_pages(visit, shop):
    for number in range(30):
        shop.call("HOT.VIEW", "shop", f"spoon:{number:02}", "ann")
    tab = visit(LIST)
    tab.get_by_role("link", name="Next").click()
    expect_names(tab, [f"spoon:{number}" for number in range(22, 30)])
    tab.get_by_role("link", name="Previous").click()
    expect(tab.locator("tbody tr")).to_have_count(25)


def test_a_page_past_the_end_does_not_call_the_list_empty(visit):
    expect(visit(f"{LIST}&offset=25").locator(".list")).to_contain_text("ends before this page")


def test_an_item_from_another_page_is_not_called_new(visit, shop):
    for number in range(30):
        shop.call("HOT.VIEW", "shop", f"spoon:{number:02}", "ann")
    first, second = (visit(f"{LIST}&window=trending&offset={offset}") for offset in [0, 25])
    expect(first.locator("td.move")).to_have_text(["="] * 25)
    expect(second.locator("td.move")).to_have_text(["="] * 8)
    shop.call("HOT.ADD", "shop", "view", "spoon:29", "bob", "VALUE", 99)
    expect(first.locator("td.move")).to_have_text(["▲", *["▼ 1"] * 24])
    expect(second.locator("td.move")).to_have_text(["?", *["▼ 1"] * 7])


def test_a_new_window_can_be_chosen_without_a_reload(visit, shop):
    tab = visit(LIST)
    windows = SHOP["windows"] | {"ever": {"kind": "total"}}
    shop.call("HOT.DEFINE", "shop", json.dumps(SHOP | {"windows": windows}))
    choose(tab, "window", "ever")
    expect_names(tab, ["Mug"])


def test_an_item_shows_why_when_where_and_who(visit, shop):
    for actor, stars in [("ann", 5), ("bob", 5), ("cem", 2)]:
        shop.call("HOT.RATE", "shop", "kettle", actor, stars)
    tab = visit(LIST)
    tab.get_by_role("link", name="Blue kettle").click()
    why = card(tab, "Why it stands there")
    expect_rows(why, ["like 0 0.7 0", "rating 0 1 0", "view 6 0.3 1.8"])
    expect_rows(card(tab, "Score by country"), ["DE 1.5", "KR 0.3"])
    expect_rows(card(tab, "Ratings: rating"), ["5 ★ 2", "4 ★ 0", "3 ★ 0", "2 ★ 1", "1 ★ 0"])
    lifters = card(tab, "view: top actors of the last 7d")
    expect(lifters.locator("tbody tr").first).to_contain_text("user:02")
    expect(tab.locator("figcaption")).to_have_text(["like0 in all", "view7 in all"])
    tab.wait_for_function("() => document.querySelector('.chart').naturalWidth > 0")
    shop.call("HOT.SET", "shop", "kettle", "AVAILABLE", 0)
    expect(tab.locator(".figures")).to_contain_text("not listed")
    expect(why).to_contain_text("AVAILABLE")


def test_a_rising_item_shows_what_was_expected(visit):
    why = card(visit("/item?board=shop&window=rising&item=teapot"), "Why it stands there")
    expect(why).to_contain_text("add up to 1.2 in the last 1d. Its earlier pace predicts about 0.6")


def test_a_rank_says_which_options_it_has(visit):
    tab = visit("/item?board=shop&item=mug&all=1&invisible=1&viewer=ann")
    options = "viewer ann, with scores of 0 or less, with hidden and sold-out items."
    expect(tab.locator("main")).to_contain_text(options)
