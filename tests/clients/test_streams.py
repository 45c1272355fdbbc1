"""Streams and iterators, when connections, servers and slots don't stay put."""

import json

import pytest

from redis_servers import wait_until
from topologies import waiting

BOARD = json.dumps({"drain": True, "windows": {"ever": {"kind": "total"}}})


def start_watching(driver, server, **options):
    """Leaves the driver waiting for the second update."""
    driver("watch", board="shop", count=5, **options)
    assert driver("next")["items"] == []
    driver.send("next")
    return wait_until(lambda: waiting(server), "the client to wait")


def test_a_watch_outlasts_timeouts_lost_connections_and_a_restart(start_driver, server):
    driver = start_driver(server.port, timeout=2000)
    [client] = start_watching(driver, server)
    wait_until(lambda: int(server.client().client_list(client_id=[client])[0]["idle"]) > 3, "3 s")
    assert waiting(server) == [client]

    server.call("CLIENT", "KILL", "ID", client)
    [client] = wait_until(lambda: waiting(server), "a new connection")
    server.call("CLIENT", "UNBLOCK", client, "ERROR")
    wait_until(lambda: waiting(server), "a new call")
    server.stop()
    server.start()
    wait_until(lambda: waiting(server), "a connection to the restarted server")
    assert not driver.has_answered()

    server.call("HOT.VIEW", "shop", "mug", "ann")
    assert driver.result()["items"] == ["mug"]
    connections = len(server.client().client_list())
    [own] = (it for it in server.client().client_list() if it["cmd"].lower() == "hot.btop")
    driver("close")
    wait_until(lambda: not server.client().client_list(client_id=[own["id"]]), "its closing")
    assert len(server.client().client_list()) <= connections


def test_a_watch_gives_up_a_silent_connection(start_driver, server, relay):
    driver = start_driver(relay.port)
    start_watching(driver, server, poll=500)
    wait_until(lambda: server.calls("hot.btop") > 3, "polls that time out")
    relay.go_silent()
    server.call("HOT.VIEW", "shop", "mug", "ann")
    assert driver.result()["items"] == ["mug"]


def test_a_watch_starts_from_an_etag_and_ends_at_a_lasting_error(start_driver, server):
    driver = start_driver(server.port)
    etag, _ = server.call("HOT.BTOP", "shop", 0, 1, 5)
    driver("watch", board="shop", count=5, etag=etag, timeout=200)
    assert driver("next") is None
    driver("close")

    server.call("ACL", "SETUSER", "default", "-hot.btop")
    driver("watch", board="shop", count=5)
    assert "permissions" in driver.ask("next")["failure"]


def test_streams_follow_their_board_to_another_node(start_driver, cluster):
    client = cluster.client()
    client.execute_command("HOT.DEFINE", "shop", BOARD)
    [owner] = (node for node in cluster.nodes if node.call("DBSIZE"))
    watcher, drainer = (start_driver(owner.port, topology="cluster") for _ in range(2))
    drainer("batches", board="shop", interval=50)
    drainer.send("next")
    wait_until(lambda: owner.calls("hot.drain"), "the drain loop")
    start_watching(watcher, owner)

    cluster.move_slot("shop")
    client.execute_command("HOT.VIEW", "shop", "mug", "ann")
    assert watcher.result()["items"] == ["mug"]
    assert drainer.result()["counts"] == [{"signal": "view", "item": "mug", "delta": "1"}]


def test_a_batch_is_acknowledged_only_once_handled_on_its_own_connection(start_driver, server):
    server.call("HOT.DEFINE", "shop", BOARD)
    server.call("HOT.MADD", "shop", "view", 2, "mug", "ann", "jug", "ann")
    driver = start_driver(server.port)
    driver("batches", board="shop", count=1, until_empty=True)
    first = driver("next")
    driver("close")

    driver("batches", board="shop", count=1, until_empty=True)
    assert driver("next") == first
    server.call("CLIENT", "KILL", "TYPE", "normal")
    assert driver("next") == first
    assert server.calls("hot.ack") == 0

    assert [it["item"] for it in first["counts"] + driver("next")["counts"]] == ["mug", "jug"]
    assert driver("next") is None
    assert server.call("HOT.DRAIN", "shop") is None


def test_a_batch_waits_for_its_replicas(start_driver, server, start_server):
    server.call("HOT.DEFINE", "shop", BOARD)
    server.call("HOT.VIEW", "shop", "mug", "ann")
    driver = start_driver(server.port)
    driver("batches", board="shop", replicas=1)
    driver.send("next")
    wait_until(lambda: server.calls("hot.drain") > 1, "a second try")
    assert not driver.has_answered()
    start_server().follow(server)
    assert driver.result()["counts"] == [{"signal": "view", "item": "mug", "delta": "1"}]


@pytest.mark.parametrize("call", ["scan", "export"])
def test_an_iterator_fails_if_its_board_is_reloaded_halfway(start_driver, server, call):
    for item in range(1000):
        server.call("HOT.LIKE", "shop", item, "ann")
    driver = start_driver(server.port)
    driver(call, board="shop", page_size=10, stepwise=True)
    assert driver("next")
    server.call("DEBUG", "RELOAD")
    while (answer := driver.ask("next")).get("result"):
        pass
    assert answer == {"error": "ERR"}
