"""The dialog that says why a product stands where it does."""

import json

import pytest
from playwright.sync_api import expect

from live_page import NOON, choose_country, press, view

IN_PLAIN_TEXT = str.maketrans(
    {
        "\N{MULTIPLICATION SIGN}": "*",
        "\N{DIVISION SIGN}": "/",
        "\N{MINUS SIGN}": "-",
        "\N{SQUARE ROOT}": "sqrt",
        "\N{ALMOST EQUAL TO}": "~",
    }
)


def ask_why(page, name, card):
    """The lines of the answer, by their labels."""
    press(page, f"Why is {name} here?", card)
    expect(page.locator("dialog")).to_have_attribute("aria-busy", "false")
    labels, lines = (page.locator(f"{tag}:visible").all_text_contents() for tag in ("dt", "dd"))
    return {label: line.translate(IN_PLAIN_TEXT) for label, line in zip(labels, lines, strict=True)}


def score(server, item, *options):
    return json.loads(server.call("HOT.GET", "products", item, *options, "JSON"))["score"]


def test_why_gives_the_sum_and_the_last_minutes(page, shop):
    shop.call("HOT.LIKE", "products", "tent", "user:1")
    shop.call("HOT.TICK", "products", NOON + 30_000)
    press(page, "Why is Tent here?")
    dialog = page.get_by_role("dialog", name="Tent is number 2 under Today")
    expect(dialog.locator("dd:visible")).to_contain_text(["0.3 = 1.5", "0.7 = 0.7", "= 2.2"])
    expect(dialog.locator("code")).to_contain_text("HOT.EXPLAIN products tent WINDOW today")
    points = dialog.locator("polyline").get_attribute("points").split()
    assert [float(point.split(",")[1]) for point in points] == [29] * 26 + [2, 29, 29]


def test_why_says_what_keeps_a_product_off_the_list(app, shop, open_tab):
    shop.call("HOT.LIKE", "products", "mug", "you")
    page = open_tab(f"{app.address}?cap=1")
    press(page, "Why is Mug here?", "likes")
    expect(page.locator("dialog h2")).to_contain_text("Today: its seller's places are taken")
    shop.call("HOT.SET", "products", "mug", "AVAILABLE", 0)
    expect(page.locator("dialog h2")).to_have_text("Mug is not under Today: it is sold out")


def test_faded_counts_add_up_as_they_are_printed(page, shop):
    for fan in range(5):
        shop.call("HOT.LIKE", "products", "kettle", f"fan:{fan}")
    shop.call("HOT.TICK", "products", NOON + 3500)
    assert ask_why(page, "Kettle", "trending") == {
        "Views": "8.86 * 0.3 ~ 2.66",
        "Likes": "4.43 * 0.7 ~ 3.1",
        "Score": "2.66 + 3.1 = 5.76",
    }
    assert score(shop, "kettle", "WINDOW", "trending") == pytest.approx(5.76, abs=0.005)


def test_large_counts_are_printed_in_full(page, shop):
    shop.call("HOT.ADD", "products", "view", "kettle", "crowd", "VALUE", 12_335)
    assert ask_why(page, "Kettle", "today") == {
        "Views": "12345 * 0.3 = 3703.5",
        "Likes": "0 * 0.7 = 0",
        "Score": "3703.5 + 0 = 3703.5",
    }


def test_a_rising_score_shows_what_was_expected(page, shop):
    # The 10 views at noon are all that the 60 seconds before the last 30 have seen.
    shop.call("HOT.TICK", "products", NOON + 85_000)
    view(shop, "kettle", 30)
    shop.call("HOT.LIKE", "products", "kettle", "fan")
    assert ask_why(page, "Kettle", "rising") == {
        "Views": "20 * 0.3 = 6",
        "Likes": "1 * 0.7 = 0.7",
        "Recent": "6 + 0.7 = 6.7",
        "Expected": "1.5",
        "Score": "(6.7 - 1.5) / sqrt(1.5 + 1) ~ 3.29",
    }
    assert score(shop, "kettle", "WINDOW", "rising") == pytest.approx(3.29, abs=0.005)


@pytest.mark.parametrize("country", ["All countries", "Korea"])
def test_a_product_that_has_stopped_rising_shows_what_was_expected(page, shop, country):
    view(shop, "wok", 10, "KR")
    choose_country(page, country)
    ask_why(page, "wok", "rising")
    shop.call("HOT.TICK", "products", NOON + 85_000)
    expect(page.locator("dialog h2")).to_contain_text("wok is not under Rising")
    expect(page.locator("dialog .expected")).to_have_text("1.5")
    expect(page.locator("dialog .score")).to_contain_text("0.95")
