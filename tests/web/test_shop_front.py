"""What the page shows, and what its buttons do."""

import json
import re
import shlex

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from live_page import (
    DAY,
    NOON,
    RANKINGS,
    button,
    choose_country,
    define,
    expect_receipt,
    expect_status,
    liked,
    names,
    press,
    stock,
    view,
)

MARKUP = "<img src=x onerror=\"document.title='run'\"> $& ' or true"


@pytest.mark.parametrize(
    ("country", "segment"), [("All countries", ""), ("Korea", " IN country KR")]
)
def test_each_list_shows_the_command_that_redis_received(page, shop, country, segment):
    view(shop, "mug", 1, "KR")
    with shop.client().monitor() as monitor:
        choose_country(page, country)
        page.get_by_role("radio", name="kitchen").check()
        page.get_by_label("Price").select_option("Under $100")
        page.get_by_label("Products per seller").select_option("2 per seller")
        expect(page.locator("#today code")).to_have_text(
            f"HOT.TOP products 5 DETAILS WINDOW today{segment} TAG kitchen"
            " FILTER '.price < $most' PARAM most 100 CAP seller 2 MOVES"
        )
        press(page, "Like Mug")
        expect_receipt(page, "You like Mug.")
        shown = page.locator("main code, footer code").all_text_contents()
        shop.call("ECHO", "done")
        received = set(iter(lambda: monitor.next_command()["command"], "ECHO done"))
    assert len(shown) == 8
    assert {" ".join(shlex.split(command)) for command in shown} <= received


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        ("category=kitchen", ["Kettle", "Mug"]),
        ("price=50", ["Mug"]),
        ("cap=1", ["Kettle", "Tent"]),
        ("price=1+or+true&cap=-3", ["Kettle", "Tent", "Mug"]),
    ],
)
def test_filters_narrow_every_list(app, open_tab, query, listed):
    page = open_tab(f"{app.address}?{query}")
    for card in RANKINGS:
        expect(names(page, card)).to_have_text(listed)


def test_filters_stay_in_the_url_through_a_reload(page, app):
    page.get_by_role("radio", name="kitchen").check()
    page.get_by_label("Price").select_option("Under $100")
    page.get_by_label("Products per seller").select_option("1 per seller")
    expect(page).to_have_url(f"{app.address}?category=kitchen&price=100&cap=1")
    page.reload()
    expect(names(page)).to_have_text(["Kettle"])
    expect(page.get_by_role("radio", name="kitchen")).to_be_checked()
    expect(page.get_by_label("Price")).to_have_value("100")
    page.get_by_role("radio", name="All").check()
    expect(page).to_have_url(f"{app.address}?price=100&cap=1")


def test_a_view_and_a_like_move_the_counts_under_trending(page):
    viewing, liking = button(page, "View Tent", "trending"), button(page, "Like Tent", "trending")
    viewing.click()
    expect_receipt(page, "You viewed Tent.", "HOT.VIEW products tent you")
    expect(viewing).to_have_text("6")
    viewing.click()
    expect_receipt(page, "It counts once a day.")
    expect(viewing).to_have_text("6")
    liking.click()
    expect(liking).to_have_text("1")
    expect(page.locator("#trending .score")).to_have_text(["3.0", "2.5", "0.6"])


def test_my_likes_come_newest_first_and_can_be_taken_back(page, shop):
    press(page, "Like Kettle")
    expect_receipt(page, "You like Kettle.", "HOT.LIKE products kettle you")
    shop.call("HOT.TICK", "products", NOON + 1000)
    press(page, "Like Tent")
    expect(names(page, "likes")).to_have_text(["Tent", "Kettle"])
    press(page, "Like Tent", "likes")
    expect_receipt(page, "You no longer like Tent.", "HOT.UNLIKE products tent you")
    expect(names(page, "likes")).to_have_text(["Kettle"])
    expect(page.get_by_role("button", name="Like Kettle", pressed=True)).to_have_count(4)
    expect(page.get_by_role("button", name="Like Tent", pressed=True)).to_have_count(0)


def test_the_last_of_quick_likes_and_unlikes_wins(page, shop):
    like = button(page, "Like Tent")
    like.evaluate("like => { like.click(); like.click(); }")
    expect_receipt(page, "You no longer like Tent.")
    assert liked(shop) == []
    like.evaluate("like => { like.click(); like.click(); like.click(); }")
    press(page, "View Mug")
    expect_receipt(page, "You viewed Mug.")
    assert liked(shop) == ["tent"]
    expect(like).to_have_attribute("aria-pressed", "true")


def test_brands_add_up_their_products(page, shop):
    expect(names(page, "brands")).to_have_text(["Copperpot", "Mossfoot"])
    expect(page.locator("#brands .score")).to_have_text(["3.6", "1.5"])
    view(shop, "tent", 20)
    expect(names(page, "brands")).to_have_text(["Mossfoot", "Copperpot"])


def test_the_bot_tops_the_lists_in_every_tab_until_it_is_retracted(page, app, open_tab):
    other = open_tab(app.address)
    for _ in range(2):
        button(page, "Unleash the bot", "bot").dblclick()
        expect_receipt(page, "nothing more to do")
        expect(other.locator("#bot .state")).to_have_text("It has faked views of Mug.")
        for card in RANKINGS:
            expect(names(other, card)).to_have_text(["Mug", "Kettle", "Tent"])
        press(other, "Retract its views", "bot")
        expect_receipt(other, "gone from every list", "HOT.RETRACT products bot")
        expect(page.locator("#bot .state")).to_contain_text("no fake views")
        for card in ("trending", "today"):
            expect(page.locator(f"#{card} .score")).to_have_text(["3.0", "1.5", "0.6"])


def test_midnight_empties_today_and_ranks_move_from_yesterday(
    start_server, start_app, open_tab, clock
):
    midnight = NOON + DAY // 2
    clock.stop_at(midnight - 1000)
    server = start_server(environment=clock.environment)
    define(server)
    stock(server)
    page = open_tab(start_app(server).address)
    press(page, "View Mug")
    expect_receipt(page, "You viewed Mug.")
    expect(page.locator("#today .move")).to_have_text(["new"] * 3)
    clock.stop_at(midnight)

    expect(page.get_by_text("No views or likes yet today.")).to_be_visible()
    expect(page.locator(".seen")).to_have_count(0)
    view(server, "tent", 2)
    view(server, "kettle", 1)
    press(page, "View Mug", "trending")
    expect(names(page)).to_have_text(["Tent", "Kettle", "Mug"])
    expect(page.locator("#today .move")).to_have_text(["▲1", "▼1", "="])
    expect(page.get_by_role("img", name="Number 2 yesterday")).to_have_text("▲1")


def test_markup_stays_text(app, shop, open_tab):
    data = json.dumps(dict.fromkeys(["icon", "brand", "seller"], MARKUP))
    shop.call("HOT.SET", "products", MARKUP, "TAGS", 1, MARKUP, "DATA", data)
    view(shop, MARKUP, 20)
    page = open_tab(app.address)
    page.get_by_role("radio", name=MARKUP).check()
    page.reload()
    expect(names(page)).to_have_text([MARKUP])
    expect(names(page, "brands")).to_have_text([MARKUP])
    press(page, f"Like {MARKUP}")
    press(page, f"Sell out {MARKUP}")
    expect_receipt(page, f"{MARKUP} is sold out.", "<img src=x")
    press(page, f"Why is {MARKUP} here?", "sold-out")
    expect(page.locator("dialog h2")).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
    assert page.title() != "run"


def test_a_refused_click_is_undone_and_shows_its_error(page, shop):
    shop.call("CONFIG", "SET", "maxmemory", 1)
    press(page, "Like Tent")
    expect_receipt(page, re.compile("undone.*maxmemory"), "HOT.LIKE products tent you")
    expect(button(page, "Like Tent")).to_have_attribute("aria-pressed", "false")
    expect_status(page, "Live")


@pytest.mark.parametrize(
    "unknown",
    [
        {"choices": {}, "click": {"action": "del", "item": "kettle"}},
        {"choices": {"country": "XX"}, "click": {"action": "view", "item": "wig"}},
    ],
    ids=["click", "country"],
)
def test_other_sites_and_unknown_requests_are_refused(page, app, shop, unknown):
    origin = app.address.rstrip("/")
    url = f"{origin.replace('http', 'ws')}/live"
    assert page.request.get(app.address, headers={"Host": "elsewhere.invalid"}).status == 400
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, origin="http://elsewhere.invalid", proxy=None, open_timeout=60)
    with connect(url, origin=origin, proxy=None, open_timeout=60) as socket:
        socket.send(json.dumps(unknown))
        with pytest.raises(ConnectionClosedError, match="1008"):
            socket.recv()
    assert shop.call("HOT.CARD", "products") == 3
