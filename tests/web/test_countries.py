"""The choice of country, which reads and writes one of the board's segments."""

import json

import pytest
from playwright.sync_api import expect

from live_page import (
    NOON,
    RANKINGS,
    button,
    choose_country,
    expect_receipt,
    hung,
    names,
    press,
    start_python,
    view,
)


@pytest.fixture
def shop(shop):
    """Korea prefers Mug to Tent, and Germany has only seen Tent."""
    view(shop, "mug", 3, "KR")
    view(shop, "tent", 1, "KR")
    view(shop, "tent", 2, "DE")
    return shop


def counts(server, item, country):
    reply = server.call("HOT.GET", "products", item, "IN", "country", country, "JSON")
    return json.loads(reply)["values"]


def test_a_country_has_its_own_lists_and_stays_in_the_url(page, app):
    choose_country(page, "Korea")
    expect(page).to_have_url(f"{app.address}?country=KR")
    page.reload()
    expect(page.get_by_label("Country")).to_have_value("KR")
    for card in RANKINGS:
        expect(names(page, card)).to_have_text(["Mug", "Tent"])
        expect(page.locator(f"#{card} h2")).to_have_text(f"{card.title()} in Korea")
    expect(page.locator("#brands header")).to_have_text("Hottest brands in Korea")
    expect(page.locator("#brands .score")).to_have_text(["0.9", "0.3"])
    choose_country(page, "All countries")
    expect(names(page)).to_have_text(["Kettle", "Tent", "Mug"])


def test_an_unknown_country_in_the_url_shows_the_whole_shop(app, open_tab):
    page = open_tab(f"{app.address}?country=Atlantis")
    expect(page.get_by_label("Country")).to_have_value("")
    expect(names(page)).to_have_text(["Kettle", "Tent", "Mug"])


def test_clicks_count_in_the_chosen_country(page, shop):
    choose_country(page, "Germany")
    press(page, "View Tent")
    expect_receipt(page, "You viewed Tent.", "IN country DE")
    press(page, "Like Tent")
    expect_receipt(page, "You like Tent.", "IN country DE")
    expect(page.locator("#today :is(.views, .likes)")).to_have_text(["3", "1"])
    assert counts(shop, "tent", "KR") == {"view": 1, "like": 0}

    choose_country(page, "Korea")
    press(page, "Like Tent")
    expect_receipt(page, "You no longer like Tent.")
    assert counts(shop, "tent", "DE") == {"view": 3, "like": 0}
    assert counts(shop, "tent", "KR") == {"view": 1, "like": 0}


def test_a_click_that_waits_keeps_the_country_in_which_it_was_made(page, app, shop):
    choose_country(page, "Germany")
    with hung(app.process):
        press(page, "View Tent")
        page.get_by_label("Country").select_option("Korea")
    expect_receipt(page, "You viewed Tent.", "IN country DE")
    assert counts(shop, "tent", "KR")["view"] == 1


def test_the_bot_strikes_in_the_chosen_country(page, shop):
    choose_country(page, "Korea")
    press(page, "Unleash the bot", "bot")
    expect(names(page)).to_have_text(["Tent", "Mug"])
    assert counts(shop, "tent", "DE")["view"] == 2
    press(page, "Retract its views", "bot")
    expect(button(page, "View Tent")).to_have_text("1")


def test_why_is_about_the_chosen_country(page, shop):
    shop.call("HOT.TICK", "products", NOON + 30_000)
    press(page, "Like Kettle")
    choose_country(page, "Korea")
    press(page, "Why is Mug here?")
    dialog = page.get_by_role("dialog", name="Mug is number 1 under Today in Korea")
    expect(dialog.locator(".views")).to_have_text("3 \N{MULTIPLICATION SIGN} 0.3 = 0.9")
    expect(dialog.locator("code")).to_have_text(
        "HOT.EXPLAIN products mug WINDOW today IN country KR"
        " HOT.HISTORY products mug WINDOW 5m IN country KR"
    )
    page.keyboard.press("Escape")
    press(page, "Why is Kettle here?", "likes")
    expect(page.locator("dialog h2")).to_contain_text(
        "Kettle is not under Today in Korea: it has no views or likes there"
    )


def test_each_country_on_the_menu_has_visitors_with_a_taste_of_their_own(
    start_server, start_app, open_tab
):
    server = start_server()
    assert start_python(server, "traffic.py", "--set-up").wait() == 0
    page = open_tab(start_app(server).address)
    favourites = {}
    for option in page.locator("[name=country] option:not([value=''])").all():
        choose_country(page, option.text_content())
        expect(names(page)).to_have_count(5)
        expect(page.get_by_title("Unlisted yesterday")).to_have_count(0)
        segment = "IN", "country", option.get_attribute("value")
        reply = server.call("HOT.GROUPS", "products", "tags", 1, *segment, "WINDOW", "5m", "JSON")
        favourites[option.text_content()] = json.loads(reply)[0]["group"]
    assert favourites == {
        "Brazil": "outdoors",
        "Germany": "home",
        "Italy": "kitchen",
        "Korea": "tech",
    }
