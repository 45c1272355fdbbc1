"""Draining by cursor. Each test plays the consumer's database."""

import json

import pytest

BOARD = json.dumps({"drain": True, "signals": {"view": {"kind": "count", "dedup": "none"}}})


@pytest.fixture
def driver(start_driver, server):
    """Its stream takes one row at a time, of the three that are queued."""
    server.call("HOT.DEFINE", "shop", BOARD)
    server.call("HOT.MADD", "shop", "view", 3, "mug", "", "jug", "", "pot", "")
    started = start_driver(server.port)
    started("batches", board="shop", count=1, cursor=True, interval=10, until_empty=True)
    return started


def items(batch):
    return [row["item"] for row in batch["counts"]]


def drain_elsewhere(server, cursor):
    """As a second consumer. Returns the cursor that it would commit."""
    return json.loads(server.call("HOT.DRAIN", "shop", "AFTER", cursor, "COUNT", 1, "JSON"))[
        "cursor"
    ]


def test_only_the_stored_cursor_acknowledges(driver, server):
    first = driver.next_after("0")
    assert (items(first), first["after"]) == (["mug"], "0")
    # The commit failed.
    assert driver.next_after("0") == first
    [stream] = (it for it in server.client().client_list() if it["cmd"].lower() == "hot.drain")
    server.call("CLIENT", "KILL", "ID", stream["id"])
    second = driver.next_after(first["cursor"])
    assert (items(second), second["after"]) == (["jug"], first["cursor"])
    # Another consumer committed that batch first, and then the last one.
    assert driver.next_after(drain_elsewhere(server, second["cursor"])) is None
    assert "cmdstat_hot.ack" not in map(str.lower, server.call("INFO", "commandstats"))

    driver("close")
    server.call("HOT.VIEW", "shop", "cup", "")
    assert driver.ask("drain", board="shop", after=first["cursor"]) == {"error": "STALE"}
    assert driver.ask("drain", board="shop", after="nonsense") == {"error": "ERR"}
    last = driver("drain", board="shop", after="0")
    assert (items(last), last["after"]) == (["cup"], "0")
    assert driver("drain", board="shop", after=last["cursor"]) is None


def test_stale_ends_the_stream_only_if_the_cursor_has_not_moved(driver, server):
    first = drain_elsewhere(server, "0")
    second = drain_elsewhere(server, first)
    drain_elsewhere(server, second)
    driver.send("next")
    for cursor in [first, second, second]:
        driver.tell_cursor(cursor)
    assert items(driver.result()) == ["pot"]

    # The database has gone back.
    driver.send("next")
    driver.tell_cursor(first)
    driver.tell_cursor(first)
    assert driver.receive() == {"error": "STALE"}


def test_a_board_that_comes_back_from_the_past_repeats_nothing(driver, server):
    for first in range(0, 12_000, 4_000):
        pairs = (word for item in range(first, first + 4_000) for word in (item, ""))
        server.call("HOT.MADD", "shop", "view", 4_000, *pairs)
    server.call("SAVE")
    cursor = "0"
    while reply := json.loads(server.call("HOT.DRAIN", "shop", "AFTER", cursor, "JSON")):
        cursor = reply["cursor"]
    server.stop()
    server.start()
    server.call("HOT.VIEW", "shop", "cup", "")

    # So many rows are dropped in several calls, which give batches of nothing.
    batches = []
    while batch := driver.next_after(cursor):
        batches.append(items(batch))
        cursor = batch["cursor"]
    assert batches == [[], ["cup"]]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [({"cursor": None}, '"0" at first'), ({"failure": "no database"}, "no database")],
    ids=["missing", "failing"],
)
def test_a_cursor_that_cannot_be_read_ends_the_stream(driver, server, answer, cause):
    first = driver.next_after("0")
    assert driver.ask("next") == {"question": "cursor"}
    driver.write(**answer)
    assert cause in driver.receive()["failure"]
    assert drain_elsewhere(server, "0") == first["cursor"]
