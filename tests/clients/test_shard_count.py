"""A split board has the number of shards that it is opened with, or it is an error."""

import json
import zlib

import pytest

from redis_servers import wait_until

SEOUL = {"timezone": "Asia/Seoul", "windows": {"ever": {"kind": "total"}}}
ITEMS = [str(number) for number in range(40)]
VIEWS = {"signal": "view", "events": [[item, "ann"] for item in ITEMS]}


def split(shards):
    return {"board": "shop", "shards": shards}


def item_of(index, shards):
    return next(item for item in ITEMS if zlib.crc32(item.encode()) % shards == index)


def definitions(server):
    keys = sorted(server.call("KEYS", "*"), key=lambda key: int(key.partition(":")[2]))
    return [json.loads(server.call("HOT.INFO", key, "JSON"))["definition"] for key in keys]


def assert_whole(server, shards, timezone="Asia/Seoul"):
    assert [(it.get("shard"), it["timezone"]) for it in definitions(server)] == [
        ({"index": index, "of": shards}, timezone) for index in range(shards)
    ]


def fill_without_shard(server, shards):
    """As a program does that routes the items itself."""
    for index in range(shards):
        server.call("HOT.DEFINE", f"shop:{index}", json.dumps(SEOUL))
    for item in ITEMS:
        server.call("HOT.VIEW", f"shop:{zlib.crc32(item.encode()) % shards}", item, "ann")


def assert_refused(driver, shards, cause):
    for call, arguments in [
        ("view", {"item": "1", "actor": "ann"}),
        ("madd", VIEWS),
        ("top", {"count": 5}),
        ("scan", {}),
        ("forget", {"actor": "ann"}),
        ("history", {"item": "1"}),
        ("totals", {"item": "1"}),
        ("define", {"definition": SEOUL, "force": True}),
    ]:
        answer = driver.ask(call, explained=True, **split(shards), **arguments)
        assert answer.get("error") == "ERR", (call, answer)
        assert f"shop is opened with {shards} shards, but {cause}" in answer["message"]


def test_another_number_of_shards_is_an_error(start_driver, server):
    driver = start_driver(server.port)
    driver("define", definition=SEOUL, **split(4))
    driver("madd", **VIEWS, **split(4))
    for shards in (2, 8):
        assert_refused(driver, shards, "shop:0 is shard 0 of 4")
    assert_whole(server, 4)
    assert driver("card", **split(4)) == len(ITEMS)


def test_shards_that_lack_their_place_are_counted_and_then_given_it(start_driver, server):
    fill_without_shard(server, 4)
    driver = start_driver(server.port)
    assert_refused(driver, 2, "shop:2 exists too")
    assert_refused(driver, 8, "shop:4 is missing")
    assert driver("madd", **VIEWS, **split(4)) == ["duplicate"] * len(ITEMS)
    driver("define", definition=SEOUL, **split(4))
    assert_whole(server, 4)
    assert driver("card", **split(4)) == len(ITEMS)


def test_one_shard_with_its_place_proves_the_number(start_driver, server):
    fill_without_shard(server, 4)
    server.call("DEL", "shop:1", "shop:3")
    driver = start_driver(server.port)
    assert_refused(driver, 4, "shop:1 is missing")
    server.call("HOT.DEFINE", "shop:1", json.dumps(SEOUL | {"shard": {"index": 1, "of": 4}}))
    driver("define", definition=SEOUL, **split(4))
    assert_whole(server, 4)


def test_a_limit_must_say_that_it_holds_for_each_shard(start_driver, server):
    def limited(**scope):
        limit = {"events": 10, "per": "1w"} | scope
        return SEOUL | {"signals": {"view": {"kind": "count", "dedup": "none", "limit": limit}}}

    driver = start_driver(server.port)
    answer = driver.ask("define", definition=limited(), explained=True, **split(16))
    assert answer["error"] == "ERR"
    assert "scope" in answer["message"]
    assert server.call("DBSIZE") == 0
    driver("define", definition=limited(scope="shard"), **split(16))
    assert_whole(server, 16)


def test_the_first_write_creates_every_shard_and_a_read_creates_none(start_driver, server):
    driver, event = start_driver(server.port), {"item": item_of(2, 4), "actor": "ann"}
    assert driver.ask("top", count=5, **split(4)) == {"error": "NOBOARD"}
    assert driver("scan", **split(4)) == []
    server.call("CONFIG", "SET", "hot.auto-create", "no")
    assert driver.ask("view", **event, **split(4)) == {"error": "NOBOARD"}
    assert server.call("DBSIZE") == 0

    server.call("CONFIG", "SET", "hot.auto-create", "yes")
    assert driver("view", **event, **split(4)) is True
    assert_whole(server, 4, "UTC")
    assert driver("scan", **split(4)) == [event["item"]]


def test_default_boards_with_data_are_replaced_only_by_force(start_driver, server):
    for index in range(2):
        server.call("HOT.VIEW", f"shop:{index}", item_of(index, 2), "ann")
    driver = start_driver(server.port)
    assert driver.ask("define", definition=SEOUL, **split(2)) == {"error": "ERR"}
    assert driver("card", **split(2)) == 2
    driver("define", definition=SEOUL, force=True, **split(2))
    assert_whole(server, 2)


@pytest.mark.parametrize("other_shards", [6, 3])
def test_of_two_instances_that_start_at_once_one_number_wins(start_driver, server, other_shards):
    instances = [(start_driver(server.port), shards) for shards in (6, other_shards)]
    for attempt in range(10):
        server.call("FLUSHALL")
        for driver, shards in instances:
            driver.send("define", definition=SEOUL, board=f"shop{attempt}", shards=shards)
        winners = [shards for driver, shards in instances if "result" in driver.receive()]
        assert winners in ([[6, 6]] if other_shards == 6 else [[6], [3]])
        assert_whole(server, winners[0])


@pytest.mark.parametrize("is_the_definer", [True, False])
def test_lost_shards_come_back(start_driver, server, capfd, is_the_definer):
    definer = start_driver(server.port)
    driver = definer if is_the_definer else start_driver(server.port)
    definer("define", definition=SEOUL, **split(4))
    definer("madd", **VIEWS, **split(4))
    assert "was lost" not in capfd.readouterr().err

    server.call("DEL", "shop:2")
    lost = [zlib.crc32(item.encode()) % 4 == 2 for item in ITEMS]
    assert driver("madd", **VIEWS, **split(4)) == ["counted" if it else "duplicate" for it in lost]
    assert_whole(server, 4)
    wait_until(lambda: "was lost" in capfd.readouterr().err, "a warning")

    for keys, call, arguments in [
        (["shop:0"], "card", {}),
        (["shop:1"], "hide", {"items": [item_of(1, 4)]}),
        ([f"shop:{index}" for index in range(4)], "view", {"item": "1", "actor": "ann"}),
    ]:
        server.call("DEL", *keys)
        driver(call, **arguments, **split(4))
        assert_whole(server, 4)


def test_a_read_restores_a_lost_shard_that_a_default_board_has_replaced(start_driver, server):
    driver = start_driver(server.port)
    driver("define", definition=SEOUL, **split(4))
    server.call("DEL", "shop:2")
    server.call("HOT.VIEW", "shop:2", item_of(2, 4), "ann")
    driver("card", window="ever", **split(4))
    assert_whole(server, 4)


def test_a_lost_shard_gets_the_newest_definition(start_driver, server):
    old, new = start_driver(server.port), start_driver(server.port)
    old("define", definition=SEOUL, **split(3))
    new("define", definition=SEOUL | {"version": 2}, **split(3))
    server.call("DEL", "shop:1")
    old("view", board="shop:1", item=item_of(1, 3), actor="ann")
    assert [it["version"] for it in definitions(server)] == [2, 2, 2]
