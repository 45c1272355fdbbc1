"""Each party dies at each step, under default settings. The tables must end equal to the board.

The program has no hooks. A relay holds it at the step where somebody is to die.
"""

import random
from contextlib import closing

import pytest

from boards import ITEMS, contents, define, info, wait_until_drained, write_at_random
from databases import only_on
from redis_servers import HOST, wait_until
from relay import Relay

# Which connection is stopped, at which of its messages, and whether that message has arrived.
STEPS = {
    "before the drain": ("redis", b"HOT.DRAIN", False),
    "after the drain": ("redis", b"HOT.DRAIN", True),
    "with some rows written": ("database", b"INSERT INTO hot_counts", False),
    "before the commit": ("database", b"COMMIT", False),
    "after the commit": ("database", b"COMMIT", True),
}


@only_on("postgresql", "mariadb")
@pytest.mark.parametrize("party", ["sync", "redis", "database"])
def test_a_party_dies_at_each_step(hot, server, client, database, party):
    rng = random.Random(3)
    define(client, "shop")
    hot.sync("shop")
    for step, (connection, marker, at_reply) in STEPS.items():
        write_at_random(client, rng, "shop", 300)
        # Redis will come back with these events, and with no memory of their drain.
        server.call("SAVE")
        with closing(Relay(server)) as to_redis, closing(Relay(database)) as to_database:
            relay = to_redis if connection == "redis" else to_database
            trap = relay.stop_at(marker, at_reply=at_reply)
            first = hot.start(
                *("sync", "shop", "--interval", "0.02", "--batch-rows", "40"),
                REDIS_URL=f"redis://{HOST}:{to_redis.port}",
                DATABASE_URL=database.url_for("hot", to_database.port),
            )
            assert trap.reached.wait(60), step
            if party == "sync":
                first.kill()
            elif party == "redis":
                server.stop()
                server.start()
            else:
                database.crash()
                database.start()
            trap.released.set()
            second = hot.start("sync", "shop", "--interval", "0.02", "--batch-rows", "25")
            with server.client() as client:
                write_at_random(client, rng, "shop", 100)
                wait_until_drained(client, "shop")
                assert database.contents("shop") == contents(client, "shop"), step
            if party != "sync":
                first.wait_for_log("writing again")
                first.terminate()
            second.wait_for_log("writing")
            second.terminate()
    assert min(map(len, database.contents("shop"))) > len(ITEMS)


def test_the_same_snapshot_comes_back_again_and_again(hot, server, database):
    define(server.client(), "shop")
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 100)
    server.call("SAVE")
    for lost_views in range(1, 4):
        server.call("HOT.VIEW", "shop", "mug", "ann")
        hot.sync("shop")
        assert database.counts("shop") == {("view", b"mug"): (100 + lost_views, 0)}
        server.stop()
        server.start()


@only_on("postgresql", "mariadb")
def test_sigterm_finishes_the_batch_in_hand(hot, client, database):
    define(client, "shop")
    hot.sync("shop")
    client.execute_command("HOT.VIEW", "shop", "mug", "ann")
    with closing(database.connect()) as holder:
        holder.cursor().execute("SELECT * FROM hot_cursors FOR UPDATE")
        worker = hot.start("sync", "shop")
        wait_until(lambda: info(client, "shop")["pending"] == 0, "the batch to be opened")
        worker.process.terminate()
        holder.commit()
    assert "Wrote 1 change." in worker.wait()
    assert database.counts("shop") == {("view", b"mug"): (1, 0)}
