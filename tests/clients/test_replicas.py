"""A failover under Sentinel, and reads from replicas."""

import json

import pytest

from drivers import LIBRARIES
from redis_servers import HOST, wait_until
from topologies import start_cluster_with_replica, waiting

DEFINITION = {
    "drain": True,
    "signals": {
        "view": {"kind": "count", "dedup": "day"},
        "like": {"kind": "toggle", "actors": True},
    },
    "windows": {"today": {"kind": "sliding", "length": "1d", "step": "1h"}},
}
READS = {
    "top": {"count": 5},
    "get": {"item": "mug"},
    "mget": {"items": ["mug"]},
    "card": {},
    "groups": {"field": "tags", "count": 5},
    "explain": {"item": "mug"},
    "history": {"item": "mug"},
    "totals": {},
    "items": {"signal": "like", "actor": "ann", "count": 5},
    "actors": {"signal": "like", "item": "mug", "count": 5},
}
# Jedis has no setting that sends reads to replicas.
with_replica_reads = pytest.mark.parametrize(
    "library", [it for it in LIBRARIES if "jedis" not in it]
)


def replicate(primary):
    primary.call("INCR", "writes")
    assert primary.call("WAIT", 1, 30_000) == 1


def assert_reads_reach(driver, replica):
    # Some libraries take turns with the primary.
    for call, arguments in READS.items():
        for _ in range(4):
            driver(call, board="shop", **arguments)
        assert replica.calls(f"hot.{call}") >= 2, call
    assert driver("top", board="shop", count=5) == ["mug"]


def test_calls_and_streams_follow_a_failover(start_driver, sentinel, server, replica):
    watcher, drainer = (start_driver(sentinel.port, topology="sentinel") for _ in range(2))
    drainer("define", board="shop", definition=DEFINITION)
    drainer("view", board="shop", item="mug", actor="ann")
    assert drainer("top", board="shop", count=5) == ["mug"]
    watcher("watch", board="shop", count=5)
    assert watcher("next")["items"] == ["mug"]
    watcher.send("next")
    wait_until(lambda: waiting(server), "the watch to wait on the primary")

    # The replica has the view, and misses its drain.
    replicate(server)
    replica.call("CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong")
    server.call("CLIENT", "KILL", "TYPE", "replica")
    drainer("batches", board="shop", cursor=True, interval=10)
    first = drainer.next_after("0")
    assert [row["item"] for row in first["counts"]] == ["mug"]

    server.stop()
    # Sentinel closes the replica's connections as it promotes it, so it is the one to ask.
    wait_until(lambda: f"{HOST}:{replica.port}" in str(sentinel.call("INFO")), "the failover")
    view = {"board": "shop", "item": "jug", "actor": "ann"}
    wait_until(lambda: "result" in drainer.ask("view", **view), "a write to the new primary")
    assert watcher.result()["items"] == ["jug", "mug"]
    assert drainer("top", board="shop", count=5) == ["jug", "mug"]
    second = drainer.next_after(first["cursor"])
    assert second["counts"] == [{"signal": "view", "item": "jug", "delta": "1"}]


@with_replica_reads
def test_reads_go_to_sentinels_replica(start_driver, sentinel, server, replica, capfd):
    server.call("HOT.DEFINE", "shop", json.dumps(DEFINITION))
    server.call("HOT.LIKE", "shop", "mug", "ann")
    replicate(server)
    driver = start_driver(sentinel.port, topology="sentinel-replicas")
    assert_reads_reach(driver, replica)
    assert server.calls("hot.top") == 0
    assert "shared connection" not in capfd.readouterr().err
    driver("watch", board="shop", count=5)
    assert driver("next")["items"] == ["mug"]


@with_replica_reads
def test_reads_go_to_a_clusters_replica_only_if_that_is_asked_for(start_driver, start_server):
    primary, replica = start_cluster_with_replica(start_server)
    plain = start_driver(primary.port, topology="cluster")
    driver = start_driver(primary.port, topology="cluster-replicas")
    driver("define", board="shop", definition=DEFINITION)
    driver("like", board="shop", item="mug", actor="ann")
    for item in range(50):
        driver("view", board="split", shards=2, item=str(item), actor="ann")
    replicate(primary)
    for _ in range(4):
        assert plain("top", board="shop", count=5) == ["mug"]
    assert replica.calls("hot.top") == 0

    for _ in range(4):
        assert driver("top", board="split", shards=2, count=1) == ["0"]
        assert driver("pipeline", calls=[{"call": "card", "board": "shop"}]) == [{"result": 1}]
    assert min(replica.calls("hot.top"), replica.calls("hot.card")) >= 2
    replica.call("CONFIG", "RESETSTAT")
    assert_reads_reach(driver, replica)

    # Only one server can continue a cursor.
    assert len(set(driver("scan", board="split", shards=2, page_size=1))) == 50
    assert driver("export", board="split:0", page_size=1)
    assert [replica.calls(f"hot.{it}") for it in ("scan", "export", "info")] == [0, 0, 0]
    assert "errorstat_MOVED" not in replica.call("INFO", "errorstats")
