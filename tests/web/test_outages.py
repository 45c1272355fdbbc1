"""Redis, or the page's own server, goes away and comes back."""

import subprocess

import pytest
from playwright.sync_api import expect

from browsers import LAPTOP, PHONE
from live_page import (
    NO_APP,
    NO_REDIS,
    button,
    expect_in_sight,
    expect_receipt,
    expect_status,
    hung,
    liked,
    names,
    press,
    slider,
    start_python,
    view,
)


def expect_clicks_to_be_undone(page, trouble):
    press(page, "Like Tent")
    expect_receipt(page, f"Your click was undone. {trouble}")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    expect_status(page, trouble)
    expect_in_sight(page.locator("#receipt p"))
    expect_in_sight(page.locator("#status"))
    slider(page, "like").fill("5")
    expect(slider(page, "like")).to_have_value("0.7")


def expect_recovery_without_the_undone_like(page, shop):
    expect_status(page, "Live")
    expect(page.locator("#receipt")).to_have_text(
        "Your last click came during an outage. Try it again."
    )
    expect(page.locator(".failed")).to_have_count(0)
    press(page, "Like Mug")
    expect_receipt(page, "You like Mug.")
    assert liked(shop) == ["mug"]
    view(shop, "tent", 20)
    expect(names(page)).to_have_text(["Tent", "Kettle", "Mug"])


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_click_is_undone_while_redis_is_down(page, shop):
    shop.call("SAVE")
    shop.stop()
    expect_clicks_to_be_undone(page, NO_REDIS)
    shop.start()
    expect_recovery_without_the_undone_like(page, shop)


def test_a_click_is_undone_while_redis_is_hung(page, shop):
    with hung(shop.process):
        expect_clicks_to_be_undone(page, NO_REDIS)
    expect_recovery_without_the_undone_like(page, shop)


def test_a_hung_redis_is_noticed_without_a_click(page, shop):
    with hung(shop.process):
        expect_status(page, NO_REDIS)
    expect_status(page, "Live")


def test_a_click_is_undone_while_the_connection_is_lost(page, app, shop):
    app.stop()
    expect_clicks_to_be_undone(page, NO_APP)
    app.start()
    expect_recovery_without_the_undone_like(page, shop)


def test_a_click_is_undone_while_the_pages_server_is_hung(page, app, shop):
    with hung(app.process):
        expect_clicks_to_be_undone(page, NO_APP)
    expect_recovery_without_the_undone_like(page, shop)


def test_an_undone_click_names_the_present_trouble(page, app, shop):
    shop.stop()
    expect_clicks_to_be_undone(page, NO_REDIS)
    app.stop()
    expect_receipt(page, f"Your click was undone. {NO_APP}")


def test_a_page_that_is_loaded_during_an_outage_claims_nothing(page, shop):
    shop.call("SAVE")
    shop.stop()
    page.reload()
    expect(page.locator(".empty:visible, #bot .state")).to_have_text([NO_REDIS] * 7)
    shop.start()
    expect(page.locator(".empty:visible, #bot .state")).to_have_text(
        [
            "Press a heart, and the product appears here.",
            "Everything is in stock.",
            "The lists hold no fake views.",
        ]
    )


def test_why_names_an_outage_and_is_answered_after_it(page, app, shop):
    title, sums = page.locator("dialog h2"), page.locator("dialog dl")
    shop.call("SAVE")
    shop.stop()
    expect_status(page, NO_REDIS)
    press(page, "Why is Tent here?")
    expect(title).to_have_text(NO_REDIS)
    shop.start()
    expect(title).to_have_text("Tent is number 2 under Today")
    expect(sums).to_be_visible()
    app.stop()
    expect(title).to_have_text(NO_APP)
    expect(sums).to_be_hidden()
    app.start()
    expect(title).to_have_text("Tent is number 2 under Today")


def test_after_a_restart_the_page_shows_what_the_server_kept(page, shop):
    shop.call("HOT.SET", "products", "tent", "AVAILABLE", 0)
    shop.call("SAVE")
    slider(page, "view").fill("2")
    press(page, "Like Mug")
    press(page, "Sell out Kettle")
    press(page, "Unleash the bot", "bot")
    expect_receipt(page, "The bot struck.")
    shop.stop()
    shop.start()
    expect(page.locator("#weights b")).to_have_text(["0.3", "0.7"])
    expect(names(page, "sold-out")).to_have_text(["Tent"])
    expect(names(page, "likes")).to_have_count(0)
    expect(page.locator("#bot .state")).to_contain_text("no fake views")
    expect(button(page, "View Mug")).to_have_text("2")
    expect_status(page, "Live")


def test_a_click_makes_no_board_on_a_server_that_came_back_empty(page, shop):
    shop.call("FLUSHALL")
    expect_clicks_to_be_undone(page, "The shop is empty until traffic.py sets it up")
    assert shop.call("DBSIZE") == 0


def test_the_page_and_the_visitors_wait_for_redis_and_outlive_it(server, start_app, window):
    server.stop()
    page = window.new_page()
    page.goto(start_app(server).address)
    with start_python(server, "traffic.py", stderr=subprocess.PIPE) as traffic:
        try:
            assert "will try again" in traffic.stderr.readline()
            for _ in range(2):
                expect_status(page, NO_REDIS)
                server.start()
                expect_status(page, "Live")
                expect(names(page)).to_have_count(5)
                scores = page.locator("#today .score")
                expect(scores).not_to_have_text(scores.all_text_contents())
                server.stop()
        finally:
            traffic.kill()
