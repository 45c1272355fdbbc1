"""Readers of a cached list cost the primary nothing, and the replica one read a change."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from cached_list import CachedList
from redis_servers import HOST, Cluster, free_port, wait_until

DEFINITION = {"clock": "event"}
NOON = 1_750_075_200_000
DAY = 86_400_000
# Longer than a test may run, so that only an invalidation can refresh the list.
NEVER = 10**6


@pytest.fixture
def shop(server, replica):
    """A board that lists one item, on the primary and its replica."""
    create_shop(server)


def create_shop(primary):
    primary.call("HOT.DEFINE", "shop", json.dumps(DEFINITION))
    primary.call("HOT.VIEW", "shop", "kettle", "ann", "AT", NOON)
    assert primary.call("WAIT", 1, 30_000) == 1


def top_of_shop(replica, **settings):
    return CachedList(
        replica.url, "HOT.TOP", "shop", 5, **{"min_age": 0, "max_age": NEVER} | settings
    )


def calls(server):
    stats = server.call("INFO", "commandstats")
    return {name.removeprefix("cmdstat_"): stat["calls"] for name, stat in stats.items()}


def wait_for_list(cached, items):
    wait_until(lambda: cached.get() == items, f"the list {items}")


def test_readers_cost_the_primary_nothing(server, replica, shop):
    readers = [top_of_shop(replica) for _ in range(4)]
    server.call("CONFIG", "RESETSTAT")

    def read_often(items):
        with ThreadPoolExecutor(8) as threads:
            assert all(reply == items for reply in threads.map(CachedList.get, readers * 500))

    read_often([b"kettle"])
    assert calls(replica)["hot.top"] == 4

    assert server.call("HOT.VIEW", "shop", "kettle", "ann") == 0
    server.call("WAIT", 1, 30_000)
    read_often([b"kettle"])
    assert calls(replica)["hot.top"] == 4

    server.call("HOT.LIKE", "shop", "teapot", "ann")
    for reader in readers:
        wait_for_list(reader, [b"teapot", b"kettle"])
    read_often([b"teapot", b"kettle"])
    assert calls(replica)["hot.top"] == 8

    by_this_test = {"config|resetstat", "hot.view", "hot.like", "wait"}
    assert calls(server).keys() - {"replconf"} == by_this_test
    assert server.call("INFO", "stats")["total_connections_received"] == 0


def test_the_end_of_a_day_refreshes_the_list(server, replica, shop):
    cached = top_of_shop(replica)
    assert cached.get() == [b"kettle"]
    server.call("HOT.TICK", "shop", NOON + DAY)
    wait_for_list(cached, [])


def test_ages_bound_how_often_the_replica_is_read(server, replica, shop):
    lazy, eager = top_of_shop(replica, min_age=NEVER), top_of_shop(replica, max_age=0)
    assert lazy.get() == eager.get() == eager.get() == [b"kettle"]
    assert calls(replica)["hot.top"] == 3
    server.call("HOT.HIDE", "shop", "kettle")
    wait_for_list(eager, [])
    assert lazy.get() == [b"kettle"]


def test_tracking_resumes_after_a_lost_connection(server, replica, shop):
    cached = top_of_shop(replica)
    assert cached.get() == [b"kettle"]
    replica.call("CLIENT", "KILL", "TYPE", "normal")
    server.call("HOT.HIDE", "shop", "kettle")
    wait_for_list(cached, [])
    server.call("HOT.SHOW", "shop", "kettle")
    wait_for_list(cached, [b"kettle"])


def test_a_list_that_cannot_be_checked_is_not_served(replica, shop):
    cached = top_of_shop(replica)
    assert cached.get() == [b"kettle"]
    replica.stop()
    for _ in range(2):
        with pytest.raises(redis.ConnectionError):
            cached.get()


def test_a_clusters_replica_serves_it_too(start_server):
    primary = Cluster(start_server, size=1).nodes[0]
    bus_port = free_port()
    replica = start_server("--cluster-enabled", "yes", "--cluster-port", str(bus_port))
    primary.call("CLUSTER", "MEET", HOST, replica.port, bus_port)
    primary_id = primary.call("CLUSTER", "MYID")
    wait_until(lambda: "cluster_state:ok" in replica.call("CLUSTER", "INFO"), "the nodes to meet")
    replica.call("CLUSTER", "REPLICATE", primary_id)
    # WAIT does not cover what is written before a replica's first full copy has been loaded.
    wait_until(lambda: replica.call("INFO")["master_link_status"] == "up", "the replication link")
    create_shop(primary)

    cached = top_of_shop(replica, cluster=True)
    assert cached.get() == cached.get() == [b"kettle"]
    primary.call("HOT.HIDE", "shop", "kettle")
    wait_for_list(cached, [])
    assert calls(replica)["hot.top"] == 2
    assert "hot.top" not in calls(primary)
