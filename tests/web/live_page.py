"""What the live page's tests share: its programs, a small shop, and ways to find things."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from redis_servers import ROOT

WEB = ROOT / "examples/web"
NOON = 1_749_988_800_000
DAY = 86_400_000
RANKINGS = ("trending", "rising", "today")
NO_REDIS = "Redis is not answering"
NO_APP = "The shop's server is not answering"


def start_python(server, *arguments, **options):
    environment = {"REDIS_URL": server.url, "PYTHONPATH": str(ROOT / "clients/python/src")}
    return subprocess.Popen(
        [sys.executable, *arguments], cwd=WEB, env=os.environ | environment, text=True, **options
    )


def address_of(process):
    return next(line.split()[-1] for line in process.stdout if "live page is at" in line)


class App:
    """The page's server, which keeps its port from one start to the next."""

    def __init__(self, server, log, arguments):
        self._server, self._log, self._arguments = server, log, arguments
        self.address = ""
        self.start()

    def start(self):
        port = str(urlsplit(self.address).port or 0)
        with self._log.open("a") as log:
            self.process = start_python(
                self._server, *self._arguments, "--port", port, stdout=subprocess.PIPE, stderr=log
            )
        self.address = address_of(self.process)

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@contextmanager
def hung(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def define(server, **changes):
    definition = json.loads((WEB / "board.json").read_text()) | changes
    server.call("HOT.DEFINE", "products", json.dumps(definition))


def stock(server):
    """Kettle leads with 10 views, then Tent with 5 and Mug with 2."""
    for item, tag, price, brand, seller, views in [
        ("kettle", "kitchen", 60, "Copperpot", "Attic", 10),
        ("tent", "outdoors", 120, "Mossfoot", "Depot", 5),
        ("mug", "kitchen", 10, "Copperpot", "Attic", 2),
    ]:
        data = {"name": item.title(), "price": price, "brand": brand, "seller": seller}
        server.call("HOT.SET", "products", item, "TAGS", 1, tag, "DATA", json.dumps(data))
        view(server, item, views)


def view(server, item, visitors, country=""):
    """Brings the item's views today from that country, or from none, up to this many."""
    events = [word for visitor in range(visitors) for word in (item, f"user:{country}{visitor}")]
    server.call("HOT.MADD", "products", "view", visitors, *events, "IN", "country", country)


def liked(server):
    return server.call("HOT.ITEMS", "products", "like", "you", 9)


def names(page, card="today"):
    return page.locator(f"#{card} .name")


def button(page, label, card="today"):
    return page.locator(f"#{card}").get_by_role("button", name=label, exact=True)


def press(page, label, card="today"):
    """Clicks, and takes the pointer away so that the list may move."""
    button(page, label, card).click()
    page.mouse.move(0, 0)


def slider(page, signal_name):
    return page.get_by_role("slider", name=f"A {signal_name} is worth")


def choose_country(page, name):
    page.get_by_label("Country").select_option(name)
    where = "" if name == "All countries" else f" in {name}"
    expect(page.locator("#today h2")).to_have_text(f"Today{where}")


def expect_status(page, text):
    expect(page.locator("#status")).to_have_text(text)


def expect_receipt(page, text, command=None):
    expect(page.locator("#receipt p")).to_contain_text(text)
    if command:
        expect(page.locator("#receipt code")).to_contain_text(command)


def expect_in_sight(locator):
    """All of it is in the window, with nothing over its middle."""
    expect(locator).to_be_in_viewport(ratio=0.99)
    assert locator.evaluate("""element => {
        const {x, y, width, height} = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")
