"""A read that waits for its list, and the application's other commands."""

import pytest

from redis_servers import wait_until

TOP = {"call": "top", "board": "shop", "count": 5}


@pytest.mark.parametrize(
    ("request_", "result"),
    [(TOP, ["mug"]), ({"call": "pipeline", "calls": [TOP]}, [{"result": ["mug"]}])],
    ids=["alone", "pipelined"],
)
def test_a_waiting_read_holds_up_nothing_else(start_driver, server, relay, request_, result):
    server.call("HOT.VIEW", "shop", "mug", "ann")
    driver = start_driver(relay.port)
    # For the client, a reply that the relay holds back is the same as one that waits for its list.
    trap = relay.delay_the_reply_to(b"HOT.TOP")
    driver("start", request=request_)
    assert trap.reached.wait(60)

    assert driver("own_get", board="session") is None
    assert driver("view", board="shop", item="jug", actor="ann") is True
    assert driver("card", board="shop") == 2
    trap.released.set()
    assert driver("join") == result
    assert server.calls("hot.top") == 1


def test_reads_go_on_when_the_server_has_no_room_for_another_connection(start_driver, server):
    driver = start_driver(server.port)
    driver("view", board="shop", item="mug", actor="ann")
    server.call("CONFIG", "SET", "maxclients", 1)
    assert driver("top", board="shop", count=5) == ["mug"]


@pytest.mark.parametrize("library", ["lettuce", "ioredis"])
def test_a_read_that_has_timed_out_holds_up_no_later_one(start_driver, relay):
    driver = start_driver(relay.port, timeout=3000)
    trap = relay.delay_the_reply_to(b"HOT.TOP")
    assert "timed out" in driver.ask("top", board="shop", count=5)["failure"]
    assert driver("card", board="shop") == 0
    trap.released.set()


def test_reads_need_no_further_permission(start_driver, server):
    driver = start_driver(server.port)
    driver("view", board="shop", item="mug", actor="ann")
    server.call("ACL", "SETUSER", "default", "-client")
    assert driver("top", board="shop", count=5) == ["mug"]


def test_reads_go_on_after_a_restart(start_driver, server):
    driver = start_driver(server.port)
    assert driver("top", board="shop", count=5) == []
    server.stop()
    server.start()
    server.call("HOT.VIEW", "shop", "mug", "ann")
    wait_until(lambda: driver.ask("top", board="shop", count=5) == {"result": ["mug"]}, "a read")
