"""The page under a pointer, a finger, a keyboard and a screen reader."""

import re

import pytest
from playwright.sync_api import expect

from browsers import PHONE
from live_page import button, expect_in_sight, expect_receipt, liked, names, press, view

NARROW_PHONE = PHONE | {"viewport": {"width": 320, "height": 568}}


def middle(locator):
    locator.hover(trial=True)  # Scrolls to it, and waits until it is at rest.
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def push_mug_off_the_lists(page, shop):
    for item in ("a", "b", "c", "d"):
        view(shop, item, 20)
    expect(names(page, "trending")).to_have_text(["a", "b", "c", "d", "Kettle"])


def sell_out_two(page, shop):
    for item in ("kettle", "tent"):
        shop.call("HOT.SET", "products", item, "AVAILABLE", 0)
    expect(names(page, "sold-out")).to_have_text(["Kettle", "Tent"])


def test_a_button_stays_under_the_pointer(page, shop):
    page.mouse.move(*middle(button(page, "Like Mug")))
    push_mug_off_the_lists(page, shop)
    expect(page.locator("#today .rank")).to_have_text(["5", "\N{EN DASH}", "\N{EN DASH}", "1", "2"])
    page.mouse.down()
    page.mouse.up()
    expect_receipt(page, "You like Mug.")
    assert liked(shop) == ["mug"]
    page.mouse.move(0, 0)
    expect(names(page)).to_have_text(["a", "b", "c", "d", "Kettle"])


def test_a_double_click_restocks_one_product(page, shop):
    sell_out_two(page, shop)
    page.mouse.click(*middle(button(page, "Restock Kettle", "sold-out")))
    expect(names(page)).to_have_text(["Kettle", "Mug"])
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "View Mug")
    expect_receipt(page, "You viewed Mug.")
    expect(names(page, "sold-out")).to_have_text(["Tent"])


@pytest.mark.parametrize("device", [PHONE], ids=["phone"])
def test_a_double_tap_restocks_one_product(stopped_timers, page, shop, window):
    sell_out_two(page, shop)
    spot = middle(button(page, "Restock Kettle", "sold-out"))
    page.mouse.move(0, 0)
    window.clock.run_for(1)
    page.touchscreen.tap(*spot)
    expect(names(page)).to_have_text(["Kettle", "Mug"])
    window.clock.run_for(300)
    expect(names(page, "sold-out")).to_have_text(["Kettle", "Tent"])
    page.touchscreen.tap(*spot)
    window.clock.run_for(1000)
    button(page, "View Mug").tap()
    expect_receipt(page, "You viewed Mug.")
    expect(names(page, "sold-out")).to_have_text(["Tent"])


@pytest.mark.parametrize("device", [PHONE], ids=["phone"])
def test_rows_can_be_held_still_while_their_numbers_move(page, shop):
    page.get_by_label("Hold rows still").tap()
    view(shop, "mug", 20)
    expect(page.locator("#today .rank")).to_have_text(["2", "3", "1"])
    page.get_by_label("Hold rows still").tap()
    expect(names(page)).to_have_text(["Mug", "Kettle", "Tent"])


def test_the_keyboards_focus_stays_on_its_product(page, shop):
    button(page, "View Mug").focus()
    page.keyboard.press("Shift+Tab")
    push_mug_off_the_lists(page, shop)
    focused = page.locator(":focus-visible")
    expect(focused).to_have_accessible_name("Why is Mug here?")
    page.keyboard.press("Enter")
    expect(page.locator("dialog h2")).to_have_text("Mug is number 7 under Today")
    for key in ("Escape", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(names(page, "sold-out")).to_have_text(["Mug"])
    expect(focused).to_have_accessible_name("Sell out Mug")
    expect(focused).to_have_css("outline-style", "solid")
    expect_in_sight(focused)


@pytest.mark.parametrize("pointer", ["left on the list", "taken away"])
def test_a_list_moves_again_once_why_is_closed_with_escape(page, shop, pointer):
    button(page, "Why is Mug here?").click()
    expect(page.locator("dialog h2")).to_have_text("Mug is number 3 under Today")
    if pointer == "taken away":
        page.mouse.move(0, 0)
    page.keyboard.press("Escape")
    push_mug_off_the_lists(page, shop)
    expect(names(page)).to_have_text(["a", "b", "c", "d", "Kettle"])


def test_a_key_after_a_click_does_not_hold_the_list(page, shop):
    press(page, "View Mug")
    page.keyboard.press("ArrowDown")
    push_mug_off_the_lists(page, shop)
    expect(names(page)).to_have_text(["a", "b", "c", "d", "Kettle"])


def test_a_list_moves_around_the_keyboards_focus(page, shop):
    button(page, "View Mug").focus()
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog h2")).to_have_text("Mug is number 3 under Today")
    page.keyboard.press("Escape")
    view(shop, "mug", 11)
    expect(names(page)).to_have_text(["Mug", "Kettle", "Tent"])
    for item in ("a", "b", "c", "d"):
        view(shop, item, 20)
    expect(names(page)).to_have_text(["a", "b", "c", "d", "Mug"])
    view(shop, "tent", 30)
    expect(names(page)).to_have_text(["Tent", "a", "b", "c", "Mug"])
    expect(page.locator(":focus-visible")).to_have_accessible_name("Why is Mug here?")
    page.get_by_label("Hold rows still").focus()
    expect(names(page)).to_have_text(["Tent", "a", "b", "c", "d"])


@pytest.mark.parametrize("device", [PHONE], ids=["phone"])
def test_the_notice_bar_never_covers_the_focus(page):
    button(page, "Why is Kettle here?", "trending").focus()
    for _ in range(page.locator("main button").count() - 1):
        page.keyboard.press("Tab")
        expect_in_sight(page.locator(":focus-visible"))


def test_a_small_laptop_shows_everything_at_once(page, shop):
    push_mug_off_the_lists(page, shop)
    press(page, "Like a")
    press(page, "Sell out b")
    expect_receipt(page, "b is sold out.")
    expect(names(page)).to_have_text(["a", "c", "d", "Kettle", "Tent"])
    assert page.evaluate("document.documentElement.scrollHeight") == 650
    for element in page.locator("main :is(li, code, button), footer :is(p, code)").all():
        expect(element).to_be_in_viewport(ratio=0.99)
    expect_in_sight(page.get_by_text("simulated visitors"))


@pytest.mark.parametrize("device", [PHONE, NARROW_PHONE], ids=["phone", "narrow"])
def test_targets_fit_a_finger(page, shop, device):
    shop.call("HOT.LIKE", "products", "tent", "you")
    shop.call("HOT.SET", "products", "mug", "AVAILABLE", 0)
    expect(names(page, "sold-out")).to_have_text(["Mug"])
    sizes = page.locator("main button, select, [type=range], .pill").evaluate_all(
        "targets => targets.map(target => Math.min(target.offsetWidth, target.offsetHeight))"
    )
    assert len(sizes) == 39
    assert min(sizes) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]


def test_labels_name_their_product_or_slider(page):
    tree = page.locator("body").aria_snapshot()
    controls = re.findall(r'- (?:button|slider|combobox|radio|checkbox)\b(?: "(.*?)")?', tree)
    on_rows = ["Why is {} here?", "View {}", "Like {}", "Sell out {}"]
    assert controls == [
        *["A view is worth", "A like is worth", "All", "kitchen", "outdoors"],
        *["Country", "Price", "Products per seller", "Hold rows still"],
        *[label.format(name) for name in ("Kettle", "Tent", "Mug") for label in on_rows] * 3,
        *["Unleash the bot", "Retract its views"],
    ]
    expect(button(page, "View Tent")).to_have_accessible_description("5")
