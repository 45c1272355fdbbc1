"""Every tab shows the server's state."""

from playwright.sync_api import expect

from live_page import RANKINGS, expect_receipt, names, press, slider, view
from redis_servers import wait_until

WITHOUT_HEARTBEAT = ("-c", "import app, tabs; tabs.HEARTBEAT_SECONDS = 3600; app.main()")


def waiting(server):
    clients = server.client().client_list()
    return [client["cmd"].lower() for client in clients if "b" in client["flags"]]


def test_another_clients_writes_are_pushed(stopped_timers, start_app, shop, open_tab):
    page = open_tab(start_app(shop, WITHOUT_HEARTBEAT).address)
    for item, views, order in [("tent", 20, "Tent Kettle Mug"), ("mug", 30, "Mug Tent Kettle")]:
        wait_until(lambda: waiting(shop) == ["hot.btop"], "the app to wait in HOT.BTOP")
        view(shop, item, views)
        for card in RANKINGS:
            expect(names(page, card)).to_have_text(order.split())


def test_two_tabs_share_the_weights(page, app, open_tab, shop):
    shop.call("HOT.LIKE", "products", "tent", "user:1")
    other = open_tab(app.address)
    slider(page, "like").fill("5")
    expect_receipt(page, "A like is now worth 5", '"weight":5.0')
    expect(slider(other, "like")).to_have_value("5")
    slider(other, "view").fill("1")
    for tab in (page, other):
        expect(tab.locator("#weights b")).to_have_text(["1", "5"])
        expect(tab.locator("#today .score")).to_have_text(["10.0", "10.0", "2.0"])


def test_two_tabs_share_the_stock(page, app, open_tab):
    other = open_tab(app.address)
    press(page, "Sell out Kettle")
    expect_receipt(page, "Kettle is sold out.", "HOT.SET products kettle AVAILABLE 0")
    for tab in (page, other):
        expect(tab.locator(".ranking .name")).to_have_text(["Tent", "Mug"] * 3)
        expect(names(tab, "sold-out")).to_have_text(["Kettle"])
    press(other, "Restock Kettle", "sold-out")
    expect(names(page)).to_have_text(["Kettle", "Tent", "Mug"])
    expect(names(page, "sold-out")).to_have_count(0)


def test_more_than_six_tabs_all_work_on_one_wait(app, open_tab, shop):
    tabs = [open_tab(app.address) for _ in range(7)]
    for turn, tab in enumerate(tabs):
        expect(names(tab, "likes")).to_have_count(turn % 2)
        press(tab, "Like Mug")
        expect_receipt(tab, "You no longer like Mug." if turn % 2 else "You like Mug.")
    for tab in tabs:
        expect(names(tab, "likes")).to_have_text(["Mug"])
    wait_until(lambda: waiting(shop) == ["hot.btop"], "one HOT.BTOP for all the tabs")
