"""Totals, people, histograms and the actors of a count on a split board, beside a single one."""

import time
from decimal import Decimal

import pytest

from redis_servers import Cluster
from server_clock import ServerClock
from split_pair import DAY, DEFINITION, ITEMS, MINUTE, NOON, SPLIT, Pair

SIGNALS = {
    "sale": {"kind": "count", "dedup": "none", "decimals": 2, "weight": 0},
    "dust": {"kind": "count", "dedup": "none", "decimals": 6, "weight": 0},
    "play": {
        "kind": "count",
        "dedup": "none",
        "limit": {"events": 2, "per": "1d", "scope": "item"},
    },
    "rating": {"kind": "rating", "histogram": 1},
}
WITH_NUMBERS = DEFINITION | {
    "signals": DEFINITION["signals"] | SIGNALS,
    "windows": DEFINITION["windows"] | {"hours": {"kind": "sliding", "length": "3h", "step": "1h"}},
    "people": {"week": {"of": "view", "length": "7d", "step": "1h"}},
    "segments": ["country"],
}
KOREA = ["country", "KR"]
CHOICES = [
    {},
    {"item": "7"},
    {"item": "\U0001f600", "segment": KOREA},
    {"item": "unknown"},
    {"tags": ["sale", "é"]},
    {"filter": ".seller == $who and not visible", "params": {"who": "ann"}},
    {"filter": "$muted not in tags", "params": {"muted": ["Z", "é"]}, "segment": KOREA},
]


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def both(request, start_driver, server):
    pair = Pair(start_driver(server.port, **({"protocol": 2} if request.param == 2 else {})))
    pair("define", definition=WITH_NUMBERS)
    pair.stock()
    pair("hide", items=ITEMS[::3])
    for at in (NOON - DAY, NOON - 45 * MINUTE, NOON):
        pair.send_events(150, at=at, segments={"country": "KR"})
        pair.send_events(50, at=at)
    return pair


def test_totals_equal_a_single_boards(both):
    both("add", signal="view", item="7", actor="", value=500, imported=True)
    # Only one shard has seen the new day.
    both("view", item="Z", actor="u1", at=NOON + DAY)
    for window in ("today", "hours", "shared"):
        sums = [str(both("totals", window=window, **choice)) for choice in reversed(CHOICES)]
        assert window == "hours" or len(set(sums)) == len(CHOICES)
    for mistake in [{"window": "trend"}, {"item": "7", "tags": ["sale"]}, {"filter": "view > 0"}]:
        assert both.answer("totals", **mistake) == {"error": "ERR"}


def test_decimals_add_up_to_the_nearest_double(both):
    # Adding the shards' doubles gives other last digits, and so does rounding a large sum.
    for signal, decimals, largest in [("sale", 2, 10**12), ("dust", 6, 9)]:
        total = Decimal()
        for item in ITEMS[:40]:
            units = both.random.choice([-1, 1, 1]) * both.random.randint(1, largest)
            value = Decimal(units).scaleb(-decimals)
            both("add", signal=signal, item=item, actor="u1", value=f"{value:f}", at=NOON)
            total += value
            assert both("totals")[-1]["sums"][signal] == float(total)


def test_totals_have_the_periods_of_the_latest_wall_clock(
    start_driver, start_server, tmp_path_factory
):
    clocks = [ServerClock(tmp_path_factory.mktemp("clock")) for _ in range(3)]
    environments = (clock.environment for clock in clocks)
    cluster = Cluster(lambda *it: start_server(*it, environment=next(environments)), size=3)
    midnight = (int(time.time() * 1000) // DAY + 1) * DAY
    for node, clock in zip(cluster.nodes, clocks, strict=True):
        node.call("CONFIG", "SET", "hot.clock-settle", "0")
        clock.stop_at(midnight - 1000)
    both = Pair(start_driver(cluster.nodes[0].port, topology="cluster"))
    both("define", definition=WITH_NUMBERS | {"clock": "wall"})
    for days_ago in (2, 1):
        both.send_events(100, at=midnight - 1000 - days_ago * DAY)
    # Each node in turn is the first to pass a midnight.
    for node, first in zip(cluster.nodes, clocks, strict=True):
        assert node.call("KEYS", "split:*")
        both.send_events(100)
        first.stop_at(midnight + 1000)
        early = {it: both.driver("totals", window=it, **SPLIT) for it in ("today", "hours")}
        for clock in clocks:
            clock.stop_at(midnight + 1000)
        for window, rows in early.items():
            assert rows[-1]["start"] == midnight
            assert rows[-2]["sums"]["view"] > 0
            assert rows == both("totals", window=window)
        midnight += DAY
        for clock in clocks:
            clock.stop_at(midnight - 1000)


def test_lists_by_people_and_with_invisible_items_equal_a_single_boards(both):
    for item in ITEMS[:30]:
        both("rate", item=item, actor="u1", value=both.random.choice([1, 3.5, 5]), at=NOON)
        both("add_person", people="week", item=item, actor="guest", time=NOON - 3 * DAY)
    for options in [
        {"invisible": True},
        {"invisible": True, "window": "shared", "cap": ["seller", 3]},
        {"invisible": True, "window": "trend", "filter": "people.week >= 3"},
        {"by": "people.week", "filter": "$muted not in tags", "params": {"muted": ["Z", "é"]}},
    ]:
        both.compare(options)
    assert both("card", invisible=True) > both("card")
    details = both("get", item=ITEMS[0])
    assert details["people"]["week"] > 1
    assert sum(it["raters"] for it in details["histograms"]["rating"]) == 1


def test_a_limit_by_item_and_an_items_actors_equal_a_single_boards(both):
    events = [[both.random.choice(ITEMS[:9]), f"u{number % 4}"] for number in range(90)]
    assert set(both("madd", signal="play", events=events, at=NOON)) == {"counted", "limited"}
    for item in ITEMS[:9]:
        assert both("actors", signal="play", item=item, count=3, offset=1)
        both("actors", signal="view", item=item, count=9, since=NOON - DAY + 1)
    everything = {"signal": "play", "item": "", "count": 9}
    assert both.driver("actors", board="single", **everything)
    assert both.driver.ask("actors", **SPLIT, **everything) == {"error": "UNSUPPORTED"}
