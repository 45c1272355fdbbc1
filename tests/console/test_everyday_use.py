"""Outages, many tabs, signing in, strangers' text, the keyboard and small screens."""

import json
import signal
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from browsers import PHONE
from console_page import LIST, SHOP, TODAY, card, enter, expect_names, press

MUG_FIRST = ["Mug", "Blue kettle", "Teapot"]
SCREENS = ["/list", "/item", "/what-if", "/actors", "/board", "/"]


def lift_the_mug(shop):
    for actor in ["ann", "bob"]:
        shop.call("HOT.LIKE", "shop", "mug", actor)


def test_more_tabs_move_than_a_browser_has_connections(visit, shop):
    tabs = [visit(LIST) for _ in range(8)]
    expect_names(tabs[0], TODAY)
    press(tabs[0], "Pause")
    lift_the_mug(shop)
    for tab in tabs[1:]:
        expect_names(tab, MUG_FIRST)
    expect(tabs[0].locator("#status")).to_have_text("Paused")
    press(tabs[0], "Resume")
    expect_names(tabs[0], MUG_FIRST)


def test_two_tabs_say_that_the_server_is_away_and_recover(visit, shop, window, console):
    tabs = [visit(LIST), visit("/item?board=shop&item=mug")]
    expect_names(tabs[0], TODAY)
    expect(tabs[1].get_by_role("button", name="Hide")).to_be_visible()
    shop.call("SAVE")
    shop.stop()
    tabs.append(window.new_page())
    tabs[2].goto(console.address + LIST)
    for tab in tabs:
        expect(tab.locator("#outage")).to_contain_text("The server is away")
    expect_names(tabs[0], TODAY)
    press(tabs[1], "Hide")
    expect(tabs[1].locator("main .problem")).to_contain_text("connect")
    shop.start()
    lift_the_mug(shop)
    for tab in tabs:
        expect(tab.locator("#status")).to_have_text("Live")
        expect(tab.locator(".problem:visible")).to_have_count(0)
    for tab in tabs[::2]:
        expect_names(tab, MUG_FIRST)
    expect(tabs[1].locator(".figures")).to_contain_text("rank1")


def test_a_server_that_hangs_is_not_called_live(visit, shop):
    tab = visit(LIST)
    shop.process.send_signal(signal.SIGSTOP)
    expect(tab.locator("#status")).to_have_text("Waiting for the server")
    shop.process.send_signal(signal.SIGCONT)
    expect(tab.locator("#status")).to_have_text("Live")


def test_a_board_that_is_lost_and_comes_back(visit, shop):
    tab = visit(LIST)
    shop.call("RENAME", "shop", "away")
    expect(tab.locator("main")).to_contain_text("there is no board 'shop'")
    shop.call("RENAME", "away", "shop")
    expect_names(tab, TODAY)


def test_a_console_that_starts_again_asks_for_its_password(visit, console, start_console, shop):
    tab = visit(LIST)
    console.stop()
    expect(tab.locator("#outage")).to_contain_text("redis-hot web is not answering")
    start_console(shop.url, f"--port={console.port}", password="open sesame")
    enter(tab, "Password", "open barley")
    expect(tab.locator("main .problem")).to_have_text("That is not the password.")
    enter(tab, "Password", "open sesame")
    expect_names(tab, TODAY)


def test_strangers_text_stays_text(visit, shop):
    text = """<img src=x onerror="document.title='run'">&amp;#?"""
    shop.call("RENAME", "shop", text)
    shop.call("HOT.SET", text, text, "TAGS", 1, text, "DATA", json.dumps({"name": f"{text}\u202e"}))
    shop.call("HOT.ADD", text, "view", text, text, "VALUE", 99, "IN", "country", text)
    shop.call("HOT.ADD", text, "view", b"\xff\\", "ann", "VALUE", 50)
    tab = visit("/")
    tab.get_by_role("link", name=text).click()
    expect_names(tab, [text + r"\u{202e}", r"\xff\\", *TODAY])
    tab.get_by_role("link", name=text).click()
    expect(card(tab, "Score by country")).to_contain_text(text)
    tab.get_by_role("link", name=text).click()
    expect(card(tab, text)).to_be_visible()
    tab = visit(f"/list?board={quote(text)}")
    tab.get_by_role("link", name=r"\xff").click()
    press(tab, "Hide")
    expect(tab.get_by_role("button", name="Show")).to_be_visible()
    assert shop.call("HOT.SHOW", text, b"\xff\\") == 1


def test_the_keyboard_keeps_its_place_while_the_list_moves(visit, shop):
    tab = visit(LIST)
    expect_names(tab, TODAY)
    while tab.evaluate("document.activeElement.name") != "window":
        tab.keyboard.press("Tab")
    tab.keyboard.press("ArrowDown")
    expect(tab.locator("pre")).to_contain_text("WINDOW trending")
    expect(tab.locator("select[name=window]")).to_be_focused()
    mug = tab.get_by_role("link", name="Mug")
    while not mug.evaluate("link => link === document.activeElement"):
        tab.keyboard.press("Tab")
    lift_the_mug(shop)
    expect_names(tab, MUG_FIRST)
    tab.keyboard.press("Enter")
    expect(tab.locator("h2.item")).to_contain_text("Mug")


@pytest.mark.parametrize("device", [PHONE | {"viewport": {"width": 320, "height": 600}}])
def test_every_screen_fits_a_phone_in_light_and_dark(visit, shop):
    long = "x" * 300
    shop.call("HOT.VIEW", "shop", long, long, "IN", "country", long)
    for screen in SCREENS:
        tab = visit(f"{screen}?board=shop&item={long}&actor={long}&segment=country")
        expect(tab.locator("main :is(table, .bars):visible").first).to_be_visible()
        expect(tab.get_by_text("No answer yet")).to_have_count(0)
        assert tab.evaluate("document.documentElement.scrollWidth") == 320, screen
    colours = set()
    for scheme in ["light", "dark"]:
        tab.emulate_media(color_scheme=scheme)
        colours.add(tab.evaluate("getComputedStyle(document.body).color"))
    assert len(colours) == 2


def test_a_replica_says_why_it_refuses_a_change(window, start_console, shop, replica):
    console, tab = start_console(replica.url, "--allow-writes"), window.new_page()
    tab.goto(f"{console.address}/item?board=shop&item=mug&key={console.secret}")
    press(tab, "Hide")
    expect(tab.get_by_text("Check whether that took effect")).to_contain_text("read only replica")


def test_typing_goes_on_while_the_definition_changes(visit, shop):
    tab = visit(LIST)
    tab.get_by_label("Filter").press_sequentially("view >")
    windows = SHOP["windows"] | {"ever": {"kind": "total"}}
    shop.call("HOT.DEFINE", "shop", json.dumps(SHOP | {"windows": windows}))
    expect(tab.locator("option[value=ever]")).to_be_attached()
    tab.keyboard.type(" 4\n")
    expect(tab.get_by_label("Filter")).to_have_value("view > 4")
    expect_names(tab, ["Blue kettle"])


def test_a_url_with_no_board_offers_all_boards(visit):
    expect_names(visit("/list"), ["shop"])


def test_a_mistyped_id_is_refused_in_plain_words(visit):
    refusal = visit(f"{LIST}&tag=%5C").locator("main .problem")
    expect(refusal).to_have_text(r"tag: write a backslash as \\, and any byte as \xFF")
