"""Sentinel, Cluster and split boards."""

import random
import zlib

import pytest

from boards import contents, define, wait_until_drained, write_at_random
from databases import only_on
from redis_servers import HOST, free_port, wait_until

pytestmark = only_on("sqlite")


def test_a_replica_that_missed_the_drain_is_promoted(
    hot, start_server, server, replica, database, tmp_path
):
    config = tmp_path / "sentinel.conf"
    config.write_text(
        f"sentinel monitor shop-redis {HOST} {server.port} 1\n"
        "sentinel down-after-milliseconds shop-redis 500\n"
    )
    sentinel = start_server("--sentinel", config=config, load_module=False)
    wait_until(lambda: sentinel.client().sentinel_slaves("shop-redis"), "the replica to be known")
    define(server.client(), "shop")
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 100)
    assert server.call("WAIT", 1, 30_000) == 1
    # From here on it lags, since it can't connect again.
    replica.call("CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong")
    server.call("CLIENT", "KILL", "TYPE", "replica")
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 20)

    sentinels = {"REDIS_SENTINELS": f"redis://{HOST}:{free_port()} {sentinel.url}"}
    assert "--sentinel-master" in hot.refuses("doctor", "--sentinel", sentinel.url)
    worker = hot.start_sync("shop", "--sentinel-master", "shop-redis", **sentinels)
    assert database.counts("shop") == {("view", b"mug"): (120, 0)}
    server.stop()
    wait_until(lambda: replica.call("ROLE")[0] == "master", "the failover")
    replica.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 3)
    wait_until_drained(replica.client(), "shop")
    assert database.counts("shop") == {("view", b"mug"): (123, 0)}
    assert "writing again" in worker.terminate()


def test_a_primary_that_is_demoted_is_left_for_the_next_url(hot, server, replica, database):
    define(server.client(), "shop")
    worker = hot.start_sync("shop", REDIS_URL=f"{replica.url} {server.url}")
    server.call("HOT.VIEW", "shop", "mug", "ann")
    server.call("FAILOVER")
    wait_until(lambda: replica.call("ROLE")[0] == "master", "the failover")
    replica.call("HOT.VIEW", "shop", "mug", "bob")
    wait_until_drained(replica.client(), "shop")
    assert database.counts("shop") == {("view", b"mug"): (2, 0)}
    worker.terminate()


def test_a_board_is_followed_through_a_slots_move(hot, cluster, database):
    rng, client = random.Random(4), cluster.client()
    define(client, "shop")
    worker = hot.start_sync("shop", "--batch-rows", "30", REDIS_URL=cluster.url)

    def write_and_compare():
        write_at_random(client, rng, "shop", 200)
        wait_until_drained(client, "shop")
        assert database.contents("shop") == contents(client, "shop")

    for _ in range(2):
        cluster.move_slot("shop", meanwhile=write_and_compare)
    assert "trying again" not in worker.terminate()


def test_the_cluster_is_found_when_the_node_in_the_url_has_gone(hot, cluster, database):
    for node in cluster.nodes:
        node.call("CONFIG", "SET", "cluster-require-full-coverage", "no")
    # The slot of this key is the last node's.
    home = cluster.nodes[2]
    define(home.client(), "a")
    worker = hot.start_sync("a", REDIS_URL=cluster.url)
    cluster.nodes[0].stop()
    home.call("CLIENT", "KILL", "TYPE", "normal")
    home.call("HOT.VIEW", "a", "mug", "ann")
    wait_until_drained(home.client(), "a")
    assert database.counts("a") == {("view", b"mug"): (1, 0)}
    worker.terminate()


@pytest.fixture
def split_board(cluster):
    client = cluster.client()
    for index in range(4):
        define(client, f"shop:{index}", shard={"index": index, "of": 4})
    for item in (b"item:%d" % number for number in range(40)):
        client.execute_command("HOT.LIKE", f"shop:{zlib.crc32(item) % 4}", item, "ann")
    return client


def test_a_split_board_is_synced_and_rebuilt_by_its_name(hot, cluster, split_board, database):
    assert "Wrote 80 changes." in hot.sync("shop", REDIS_URL=cluster.url)
    before = [contents(split_board, f"shop:{index}") for index in range(4)]
    assert [database.contents(f"shop:{index}") for index in range(4)] == before
    split_board.delete("shop:2")
    assert "'shop:2'" in hot.refuses("rebuild", "shop", REDIS_URL=cluster.url)
    define(split_board, "shop:2", shard={"index": 2, "of": 4})
    hot.run("rebuild", "shop", REDIS_URL=cluster.url)
    assert [contents(split_board, f"shop:{index}") for index in range(4)] == before
