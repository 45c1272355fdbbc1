"""What the console's tests share: a small board, and ways to read the page."""

from playwright.sync_api import expect

NOON, DAY = 1_749_988_800_000, 86_400_000
SHOP = {
    "clock": "event",
    "journal": "7d",
    "drain": True,
    "fields": {"price": "number", "brand": "text"},
    "segments": ["country"],
    "signals": {
        "view": {"kind": "count", "weight": 0.3, "dedup": "day"},
        "like": {"kind": "toggle", "weight": 0.7, "actors": True},
        "rating": {"kind": "rating", "histogram": 1},
    },
    "windows": {
        "today": {"kind": "calendar", "period": "day", "keep": 3},
        "logged": {"kind": "calendar", "period": "day", "log": ["view"]},
        "trending": {"kind": "decay", "half_life": "1d"},
        "rising": {"kind": "rising", "length": "1d", "baseline": "1d", "step": "1d"},
    },
    "default_window": "today",
}
LIST = "/list?board=shop"
TODAY = ["Blue kettle", "Teapot", "Mug"]


def card(tab, title):
    return tab.locator(".card", has=tab.get_by_role("heading", name=title, exact=True))


def expect_names(within, names):
    expect(within.locator("td.wide a")).to_have_text(names)


def expect_rows(within, rows):
    """Each row is its cells' texts, with a space between them."""
    expect(within.locator("tbody tr, .bars li")).to_have_text(rows, use_inner_text=True)


def enter(tab, label, text):
    field = tab.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")


def choose(tab, name, value):
    tab.locator(f"select[name={name}]").select_option(value)


def press(within, button):
    within.get_by_role("button", name=button, exact=True).click()
