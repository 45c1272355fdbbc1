"""Trying and applying other weights, and moderating."""

import json

import pytest
from playwright.sync_api import expect

from console_page import LIST, SHOP, TODAY, card, enter, expect_names, expect_rows, press

WHAT_IF = "/what-if?board=shop"


def definition(shop):
    return json.loads(shop.call("HOT.INFO", "shop", "JSON"))["definition"]


@pytest.mark.parametrize(
    ("window_name", "label", "text", "change"),
    [
        ("today", "Weight of like", "5", "+ windows.today.weights.like: 5.0"),
        ("logged", "Weight of like", "5", "+ windows.logged.weights.like: 5.0"),
        ("trending", "Weight of like", "5", "+ windows.trending.weights.like: 5.0"),
        ("logged", "Or a formula", "9 * like + view", "- windows.logged.log"),
    ],
)
def test_the_preview_is_the_list_that_applying_gives(visit, shop, window_name, label, text, change):
    before, tab = definition(shop), visit(f"{WHAT_IF}&window={window_name}")
    enter(tab, label, text)
    preview, order = card(tab, "What if"), ["Mug", "Blue kettle", "Teapot"]
    expect_names(preview, order)
    press(tab, "Review the change")
    expect(tab.locator("dialog")).to_contain_text(change)
    expect(tab.locator("dialog")).to_contain_text("No data is lost")
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_have_count(0)
    assert definition(shop) == before
    scores = preview.locator("td:last-child").all_inner_texts()
    assert scores != card(tab, "Now").locator("td:last-child").all_inner_texts()

    press(tab, "Review the change")
    press(tab, "Apply")
    expect_names(tab.locator(".list"), order)
    expect(tab.locator("td:last-child")).to_have_text(scores)


def test_a_mistake_in_a_formula_is_marked(visit):
    tab = visit(WHAT_IF)
    enter(tab, "Or a formula", "view + lkie")
    expect(tab.locator("mark")).to_have_text("lkie")
    expect_names(card(tab, "Now"), TODAY)


@pytest.mark.parametrize("weight", ["abc", "1e999", "0x10", ""])
def test_a_weight_that_the_form_cannot_show_is_not_used(visit, weight):
    tab = visit(LIST)
    tab.goto(tab.url.replace(LIST, f"{WHAT_IF}&weight.like={weight}&weight.view=1&filter=&ago="))
    expect(tab.get_by_label("Weight of like")).to_have_value("")
    expect(card(tab, "What if").locator("td:last-child")).to_have_text(["6", "4", "1.7"])


def test_a_preview_says_when_the_windows_own_formula_has_gone(visit, shop):
    windows = {"today": SHOP["windows"]["today"] | {"score": "like + view"}}
    shop.call("HOT.DEFINE", "shop", json.dumps(SHOP | {"windows": windows}), "FORCE")
    tab = visit(WHAT_IF)
    expect_names(card(tab, "What if"), TODAY)
    shop.call(
        "HOT.DEFINE", "shop", '{"signals": {"sale": {"kind": "toggle"}}, "clock": "event"}', "FORCE"
    )
    expect(card(tab, "What if").locator(".problem")).to_contain_text("unknown name 'like'")


def test_one_tab_does_not_overwrite_the_other(visit, shop):
    first, second = visit(f"{WHAT_IF}&weight.like=5"), visit(f"{WHAT_IF}&weight.view=2")
    press(first, "Review the change")
    press(second, "Review the change")
    press(second, "Apply")
    expect(second.locator(".list")).to_be_visible()
    press(first, "Apply")
    expect(first.locator("main .problem")).to_contain_text("Someone has changed")
    assert definition(shop)["windows"]["today"]["weights"] == {"view": 2}


def test_a_loss_is_shown_before_it_is_applied(visit, shop):
    tab = visit("/board?board=shop")
    tab.get_by_label("Definition").fill(json.dumps(SHOP | {"segments": []}))
    press(tab, "Review the change")
    expect(tab.locator("dialog .problem")).to_contain_text("country")
    assert definition(shop)["segments"] == ["country"]
    with tab.expect_navigation():
        press(tab, "Apply and discard")
    assert "segments" not in definition(shop)


def test_an_item_is_hidden_and_shown_in_every_tab(visit):
    watching, tab = visit(LIST), visit("/item?board=shop&item=kettle")
    press(tab, "Hide")
    expect_names(watching, ["Teapot", "Mug"])
    press(tab, "Show")
    expect_names(watching, TODAY)


def test_a_bot_is_found_blocked_and_retracted_with_progress(visit, shop):
    events = [word for number in range(2_500) for word in (f"spam:{number}", "bot")]
    shop.call("HOT.MADD", "shop", "view", 2_500, *events)
    tab = visit("/actors?board=shop")
    tab.locator("td a").first.click()
    steps = []
    tab.route("**/api/retract", lambda route: steps.append(route))
    press(tab, "Block and retract")
    press(tab.locator("dialog"), "Block and retract")
    for done in ["0", "1,000", "2,000"]:
        expect(tab.get_by_text(f"Blocked. {done} events and 0 states")).to_be_visible()
        while not steps:
            tab.wait_for_timeout(20)
        steps.pop().continue_()
    expect(tab.get_by_text("Done: blocked, and 2,500 events")).to_be_visible()
    expect_rows(card(tab, "view: latest items"), [])
    assert (shop.call("HOT.CARD", "shop"), shop.call("HOT.VIEW", "shop", "mug", "bot")) == (3, 0)
    press(tab, "Unblock")
    expect(tab.get_by_text("Unblocked.")).to_be_visible()
    assert shop.call("HOT.VIEW", "shop", "mug", "bot") == 1


@pytest.mark.parametrize("console_options", [[]])
def test_a_read_only_console_offers_no_change(visit):
    reviewing = visit(f"{WHAT_IF}&weight.like=5")
    press(reviewing, "Review the change")
    for tab in [reviewing, visit("/item?board=shop&item=mug"), visit("/actors?board=shop&actor=a")]:
        expect(tab.get_by_text("The console is read-only")).to_be_visible()
        for name in ["Apply", "Hide", "Block"]:
            expect(tab.get_by_role("button", name=name)).to_have_count(0)
