"""A board split over a real cluster answers as a single board does."""

import json
import time
import zlib

import pytest

from redis_servers import Cluster
from server_clock import ServerClock
from split_pair import DAY, DEFINITION, ITEMS, MINUTE, NOON, SHARDS, SPLIT, Pair

GRADED = {"windows": {"graded": {"kind": "total", "tiers": {"by": "percentile", "bounds": [10]}}}}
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
    {"cap": ["listed", 4]},
]


def shard_key(name, shards, item):
    """The key that the manual gives an item."""
    return f"{name}:{zlib.crc32(item) % shards}"


def commands_of(server, action):
    """How often the action sends each of the module's commands."""
    server.call("CONFIG", "RESETSTAT")
    action()
    stats = {name.lower(): it for name, it in server.call("INFO", "commandstats").items()}
    prefix = "cmdstat_hot."
    return {name.removeprefix(prefix): it["calls"] for name, it in stats.items() if prefix in name}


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
    both("top_with_scores", count=9, window="shared", cap=["seller", 1])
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
    assert set(both.driver("scan", **SPLIT)) == set(ITEMS) - set(best[4:])


def test_decay_windows_merge_on_the_event_clock(start_driver, server):
    both = Pair(start_driver(server.port, protocol=2))
    both("define", definition=DEFINITION)
    both.stock()
    both.send_fading_events(NOON)
    # Only one shard has seen the last half hour pass.
    both("view", item="Z", actor="u9", at=NOON + 30 * MINUTE)
    both.compare_decaying_lists()


def test_decay_windows_merge_on_wall_clocks_that_differ(
    start_driver, start_server, tmp_path_factory
):
    clocks = [ServerClock(tmp_path_factory.mktemp("clock")) for _ in range(3)]
    environments = (clock.environment for clock in clocks)
    cluster = Cluster(lambda *it: start_server(*it, environment=next(environments)), size=3)
    now = int(time.time() * 1000)
    for clock in clocks:
        clock.stop_at(now)
    both = Pair(start_driver(cluster.nodes[0].port, topology="cluster"))
    both("define", definition=DEFINITION | {"clock": "wall"})
    both.stock()
    both.send_fading_events(now)
    # A split board is read as of the latest time, so the single board's node gets that time.
    for node, clock in zip(cluster.nodes, clocks, strict=True):
        assert node.call("KEYS", "split:*")
        if node.call("KEYS", "single"):
            clock.stop_at(now + 5000)
    both.compare_decaying_lists()


def test_every_kind_of_call_first_brings_event_clocks_together(start_driver, server):
    both = Pair(start_driver(server.port))
    both("define", definition=DEFINITION)
    both.stock()
    both("tick", time=NOON)
    for day, (call, arguments) in enumerate(
        [
            # This day is in the future for all shards but one.
            ("top", {"count": 9, "date": "2025-06-17"}),
            ("card", {"ago": 1}),
            ("get", {"item": "7", "ago": 1}),
            ("groups", {"field": "seller", "count": 9, "ago": 1}),
            ("items", {"signal": "view", "actor": "u1", "count": 99, "filter": "view == 0"}),
            ("totals", {}),
            ("totals", {"item": "7"}),
            ("clear", {"window": "today", "ago": 1}),
            ("forget", {"actor": "u2"}),
        ],
        1,
    ):
        both.send_events(100)
        both("view", item="Z", actor="u1", at=NOON + day * DAY)
        both(call, **arguments)
        assert {server.call("HOT.TICK", key) for key in server.call("KEYS", "*")} == {
            NOON + day * DAY
        }
        both("top_with_details", count=200, span=2)


@pytest.mark.parametrize("kind", ["wall", "event"])
def test_a_read_is_one_command_for_each_shard(start_driver, start_server, clock, kind):
    clock.stop_at(NOON)
    server = start_server(environment=clock.environment)
    driver = start_driver(server.port)
    driver("define", definition=DEFINITION | {"clock": kind}, **SPLIT)
    driver("madd", signal="like", events=[[item, "ann"] for item in ITEMS], at=NOON, **SPLIT)

    def sent(call, **arguments):
        return commands_of(server, lambda: driver(call, **SPLIT, **arguments))

    for window in ("today", "trend"):
        for call, command, arguments in [
            ("top", "top", {"count": 9, "offset": 3}),
            ("top_with_details", "top", {"count": 9, "cap": ["listed", 1]}),
            ("card", "card", {}),
            ("groups", "groups", {"field": "tags", "count": 9, "top": 2}),
            ("items", "items", {"signal": "like", "actor": "ann", "count": 9}),
        ]:
            assert sent(call, window=window, **arguments) == {command: SHARDS}
        # A rank takes one more round.
        assert sent("get", item="7", window=window) == {"mget": 1, "top": 4, "card": SHARDS}

    assert sent("totals") == {"totals": SHARDS}
    assert sent("totals", item="7") == {"totals": 1 + SHARDS if kind == "event" else 1}

    clock.stop_at(NOON + MINUTE)
    driver("view", item="7", actor="ann", at=NOON + MINUTE, **SPLIT)
    to_catch_up = {"top": SHARDS + 4, "tick": 4} if kind == "event" else {"top": SHARDS}
    assert sent("top", count=9) == to_catch_up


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
    both("groups", field="seller", count=30, top=2, by=".price", cap=["price", 1])

    for step in (1, 3, 7):
        events = [[str(number), f"u{step}"] for number in range(0, 6000, step)]
        both("madd", signal="view", events=events, at=NOON + step * MINUTE)
    assert len(both("top_with_scores", count=9, offset=5900, window="trend")) == 9


def test_percentile_tiers_are_refused_when_the_board_is_defined(start_driver, server):
    answer = start_driver(server.port).ask("define", definition=GRADED, explained=True, **SPLIT)
    assert answer["error"] == "ERR"
    assert "percentile" in answer["message"]
    assert server.call("DBSIZE") == 0


def test_keys_that_have_percentile_tiers_give_scores_but_no_tiers(start_driver, server):
    for key in ["single", *(f"split:{index}" for index in range(SHARDS))]:
        server.call("HOT.DEFINE", key, json.dumps(GRADED))
    both = Pair(start_driver(server.port))
    both.send_events(100)
    assert both("top_with_scores", count=9)
    for call, arguments in [
        ("top_with_details", {"count": 5}),
        ("get", {"item": "mug"}),
        ("card", {"filter": "tier == 1"}),
        ("items", {"signal": "like", "actor": "u1", "count": 5, "filter": "tier == 1"}),
    ]:
        assert both.driver.ask(call, **SPLIT, **arguments) == {"error": "UNSUPPORTED"}, arguments


def test_what_cannot_be_merged_exactly_is_refused(start_driver, server):
    both = Pair(start_driver(server.port))
    assert both.driver.ask("top", count=5, **SPLIT) == {"error": "NOBOARD"}
    both("define", definition=DEFINITION)
    both("view", item="mug", actor="ann", at=NOON)
    for call, arguments in [
        ("top", {"count": 5, "around": "mug"}),
        ("top_with_details", {"count": 5, "moves": True}),
        ("explain", {"item": "mug"}),
        ("watch", {"count": 5}),
    ]:
        assert both.driver.ask(call, **SPLIT, **arguments) == {"error": "UNSUPPORTED"}, arguments
    assert both.answer("groups", field="nope", count=5, cap=["seller", 1]) == {"error": "ERR"}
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
