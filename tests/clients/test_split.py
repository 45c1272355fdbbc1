"""A board split over a real cluster answers as a single board does."""

import random
import zlib
from itertools import pairwise

DEFINITION = {
    "clock": "event",
    "journal": "7d",
    "lateness": "7d",
    "fields": {"price": "number", "seller": "text", "new": "boolean", "listed": "time"},
    "signals": {
        "view": {"kind": "count", "dedup": "day", "weight": 0.1},
        "like": {"kind": "toggle", "weight": 0.7, "actors": True},
    },
    "windows": {
        "today": {"kind": "calendar", "period": "day", "keep": 2},
        "shared": {"kind": "total", "ranks": "shared", "tiers": {"by": "score", "bounds": [1]}},
        "graded": {"kind": "total", "tiers": {"by": "percentile", "bounds": [10]}},
        "rising": {"kind": "rising", "length": "1d", "baseline": "1d", "step": "1d"},
        "trend": {"kind": "decay", "half_life": "1h"},
    },
    "default_window": "today",
}
NOON, DAY, SHARDS = 1_750_075_200_000, 86_400_000, 5
# In UTF-16 the last two are in the other order.
ITEMS = [str(number) for number in range(120)] + ["\0", "Z", "é", "\uff5e", "\U0001f600"]
SELLERS = ["ann", "bob", "12", "\uff5e", "\U0001f600", None]
LISTS = [
    {},
    {"ago": 1, "tags": ["sale"]},
    {"span": 2, "by": "view + $bonus * like", "params": {"bonus": 2.5}},
    {"by": "-.price", "all": True},
    {"filter": ".price < $most and not mine.like", "params": {"most": 30}, "viewer": "u1"},
    {"cap": ["seller", 3]},
    {"cap": ["price", 2], "filter": "view > 0", "span": 2},
    {"cap": ["new", 9], "window": "shared"},
    {"window": "shared", "filter": "tier > 0"},
    {"window": "rising"},
]


def shard_key(name, shards, item):
    """The key that the manual gives an item."""
    return f"{name}:{zlib.crc32(item) % shards}"


class Pair:
    """A split board and a single one, given the same calls."""

    def __init__(self, driver):
        self.driver, self.random = driver, random.Random(8)

    def answer(self, call, **arguments):
        single = self.driver.ask(call, board="single", **arguments)
        split = self.driver.ask(call, board="split", shards=SHARDS, **arguments)
        assert split == single, (call, arguments)
        return single

    def __call__(self, call, **arguments):
        answer = self.answer(call, **arguments)
        assert "result" in answer, (call, arguments, answer)
        return answer["result"]

    def stock(self):
        choice = self.random.choice
        for item in ITEMS:
            data = {"price": choice([0, -0.0, 9.5, 10, 10.0, 25, 40, None])}
            data |= {"seller": choice(SELLERS), "new": choice([True, 1, False, 0, None])}
            tags = self.random.sample(["sale", "é", "Z"], choice([0, 1, 2]))
            self("set", item=item, tags=tags, data=choice([data] * 9 + [[1]]))

    def send_events(self, count, **options):
        for signal, share in [("view", count), ("like", count // 8)]:
            events = [
                [self.random.choice(ITEMS), f"u{self.random.randrange(6)}"] for _ in range(share)
            ]
            self("madd", signal=signal, events=events, **options)

    def compare(self, options):
        whole = self("top_with_scores", count=1000, **options)
        ties = [at for at, (a, b) in enumerate(pairwise(whole), 1) if a["score"] == b["score"]]
        cut = self.random.choice(ties[:-1])
        self("top", count=cut, **options)
        self("top_with_details", count=7, offset=cut, **options)
        self("top_with_details", count=9, after=whole[cut - 1], **options)
        self("mget", items=[*self.random.sample(ITEMS, 8), whole[-1]["item"], "none"], **options)
        assert self("card", **options) == len(whole)
        assert self("groups", field="seller", count=4, offset=1, top=3, **options)
        self("groups", field="tags", count=9, **options)
        self("number_groups", field="price", count=9, top=1, **options)


def test_a_split_board_equals_a_single_one_through_a_resharding(start_driver, cluster):
    both = Pair(start_driver(cluster.nodes[0].port, topology="cluster"))
    both("define", definition=DEFINITION)
    both("tick", time=NOON)
    both.stock()
    assert all(node.call("DBSIZE") for node in cluster.nodes)
    both.send_events(500)
    # Only one shard has seen the new day.
    both("view", item="Z", actor="u1", at=NOON + DAY)
    assert both("top", count=9) == ["Z"]
    both.send_events(500)
    for options in LISTS:
        both.compare(options)

    def write_and_compare():
        both.send_events(16)
        both("like", item=both.random.choice(ITEMS), actor="u9")
        both.compare(both.random.choice(LISTS))

    for key in ["split:0", "split:3"]:
        cluster.move_slot(key, write_and_compare)
    errors = {name for node in cluster.nodes for name in node.call("INFO", "errorstats")}
    assert {"errorstat_ASK", "errorstat_MOVED"} <= errors

    best = both("top", count=6)
    both("get", item=best[3])
    both("history", item=best[0])
    both("actors", signal="like", item=best[0], count=9)
    both("top_iter", page_size=17, cap=["seller", 9])
    both("top_iter_with_details", page_size=40, window="shared")
    both("top_with_scores", count=9, window="graded", cap=["seller", 1])
    both("like", item="é", actor="u2", imported=True)
    assert both("items", signal="like", actor="u2", count=50, offset=2)
    for call, arguments in [
        ("hide", {"items": best}),
        ("show", {"items": best[2:]}),
        ("block", {"actors": ["u0", "u1"]}),
        ("unblock", {"actors": ["u1"]}),
        ("retract", {"actor": "u0"}),
        ("merge", {"source": "u3", "target": "u4"}),
        ("forget", {"actor": "u5"}),
        ("delete", {"items": best[4:]}),
        ("clear", {"window": "today", "signal": "view"}),
    ]:
        both(call, **arguments)
        both("top_with_details", count=200)
    assert set(both.driver("scan", board="split", shards=SHARDS)) == set(ITEMS) - set(best[4:])


def test_lists_and_groups_longer_than_a_shards_page(start_driver, server):
    both = Pair(start_driver(server.port))
    both("define", definition=DEFINITION)
    with server.client().pipeline(transaction=False) as pipeline:
        for number in range(6000):
            data = f'{{"price": {number % 5900}, "seller": "{min(number // 40, 20)}"}}'
            for key in ("single", shard_key("split", SHARDS, b"%d" % number)):
                pipeline.execute_command("HOT.SET", key, number, "DATA", data)
        pipeline.execute()
    assert len(both("top", count=5, offset=5990, by=".price", all=True)) == 5
    assert len(both("top", count=30, by=".price", cap=["seller", 2])) == 30
    assert both("get", item="39", by=".price", cap=["seller", 900])["rank"] > 1000
    both("number_groups", field="price", count=50, offset=80, top=2, by="1")


def test_what_cannot_be_merged_exactly_is_refused(start_driver, server):
    both = Pair(start_driver(server.port))
    split = {"board": "split", "shards": SHARDS}
    assert both.driver.ask("top", count=5, **split) == {"error": "NOBOARD"}
    both("define", definition=DEFINITION)
    both("view", item="mug", actor="ann", at=NOON)
    for call, arguments in [
        ("top", {"count": 5, "window": "trend"}),
        ("groups", {"field": "tags", "count": 5, "window": "trend"}),
        ("top_with_details", {"count": 5, "window": "graded"}),
        ("get", {"item": "mug", "window": "graded"}),
        ("card", {"window": "graded", "filter": "tier == 1"}),
        ("top", {"count": 5, "cap": ["listed", 1]}),
        ("top", {"count": 5, "around": "mug"}),
        ("explain", {"item": "mug"}),
        ("watch", {"count": 5}),
    ]:
        assert both.driver.ask(call, **split, **arguments) == {"error": "UNSUPPORTED"}, arguments
    for mistake in [{"window": "nope"}, {"cap": ["nope", 1]}, {"offset": -1}, {"count": 10_001}]:
        assert both.answer("top", **({"count": 5} | mistake)) == {"error": "ERR"}


def test_an_items_shard_never_changes(start_driver, server):
    driver = start_driver(server.port)
    # 0xCBF43926 is the published CRC-32 of these digits.
    driver("view", board="a", shards=7, item="123456789", actor="ann")
    filled = [key for key in server.call("KEYS", "*") if server.call("HOT.CARD", key)]
    assert filled == [f"a:{0xCBF43926 % 7}"]

    ids = [b"\xff", b"\xfe\0", *map(str.encode, ITEMS)]
    events = [[item.decode("latin-1"), "ann"] for item in ids]
    split = {"board": "b", "shards": 7, "binary": True}
    driver("define", definition={"windows": {"ever": {"kind": "total"}}}, **split)
    driver("madd", signal="view", events=events, **split)
    assert all(server.call("HOT.VIEW", shard_key("b", 7, item), item, "ann") == 0 for item in ids)
    assert driver("top", count=999, **split) == [item.decode("latin-1") for item in sorted(ids)]
