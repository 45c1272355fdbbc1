"""A board with segments and a window of each kind, and a way to read all of its lists."""

import json
import random

from program import DAY, HOUR, NOON, define

MINUTE = 60_000
WINDOWS = {
    "day": {"kind": "calendar", "period": "day", "keep": 3},
    "ever": {"kind": "total"},
    "recent": {"kind": "sliding", "length": "6h", "step": "1h"},
    "fading": {"kind": "decay", "half_life": "7h"},
    "rising": {"kind": "rising", "length": "1h", "baseline": "2d", "step": "1h"},
    "sudden": {"kind": "rising", "length": "20m", "baseline": "8h", "step": "10m"},
}
BOARD = {
    "clock": "event",
    "lateness": "9d",
    "signals": {
        "view": {"kind": "count", "dedup": "day"},
        "sale": {"kind": "count", "dedup": "none", "decimals": 2},
        "like": {"kind": "toggle"},
        "rating": {"kind": "rating"},
    },
    "windows": WINDOWS,
    "default_window": "ever",
    "segments": ["country", "device"],
}
# Visitors choose the values, so they may be anything.
VALUES = {
    "country": [b"KR", b"=1+1", b"\xff\x00", b" pad ", b'a,"b"\r\n', b"a|b=c", b"%41", b"NULL"],
    "device": [b"KR", b"@a;+b", "東京".encode(), b"x" * 512],
}
SEGMENTS = [(name, value) for name, values in VALUES.items() for value in values]
ITEMS = [b"mug", b"jug", b"=cup", b"\xfe", b"pot", b"pan", b"tin"]
ACTORS = [f"u{number}" for number in range(40)]


def send_events(server, rng, count, times, names=tuple(VALUES)):
    for _ in range(count):
        item, actor = rng.choice(ITEMS), rng.choice(ACTORS)
        [name, *arguments] = rng.choice(
            [
                ["VIEW", item, actor],
                ["ADD", "sale", item, "", "VALUE", rng.randrange(1, 999) / 100],
                ["LIKE", item, actor],
                ["LIKE", item, actor],
                ["UNLIKE", item, actor],
                ["RATE", item, actor, rng.randint(1, 5)],
            ]
        )
        for segment in names:
            arguments += ["IN", segment, rng.choice([*VALUES[segment], ""])]
        server.call(f"HOT.{name}", "shop", *arguments, "AT", rng.choice(times))


def fill(server, now=NOON + 55 * MINUTE, **changes):
    """The second name is added late, inside a step, and some of its events are older than that."""
    rng, added, board = random.Random(1), now - 4 * HOUR - 20 * MINUTE, BOARD | changes
    define(server, "shop", **board | {"clock": "event", "segments": ["country"]})
    send_events(server, rng, 600, range(now - 2 * DAY, added), names=["country"])
    server.call("HOT.TICK", "shop", added)
    define(server, "shop", **board | {"clock": "event"})
    send_events(server, rng, 900, range(added - HOUR, now))
    send_events(server, rng, 200, range(now - 5 * MINUTE, now))
    server.call("HOT.TICK", "shop", now)
    define(server, "shop", **board)


def all_in(window):
    """The option that lists every item, where the window takes it."""
    return [] if WINDOWS[window]["kind"] == "decay" else ["ALL"]


def lists(server, *keys):
    """Every item's score and values in every list, whichever of the keys has the item."""
    periods = [["WINDOW", window] for window in WINDOWS] + [["WINDOW", "day", "AGO", 1]]
    found = {}
    for key in keys:
        for period in periods:
            for segment in [("country", b""), *SEGMENTS]:
                options = [*period, *all_in(period[1]), "IN", *segment]
                reply = server.call("HOT.TOP", key, 99, "JSON", *options)
                for row in json.loads(reply):
                    found[*period[1:], *segment, row["item"]] = (row["score"], row["values"])
    return found


def unlike(server, key_of, actors):
    return [
        server.call("HOT.UNLIKE", key_of(item), item, actor) for item in ITEMS for actor in actors
    ]
