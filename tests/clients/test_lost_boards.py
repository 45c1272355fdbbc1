"""A board that a client has defined comes back with its definition after it is lost."""

import json

import pytest

from redis_servers import wait_until

SEOUL = {"timezone": "Asia/Seoul", "drain": True, "windows": {"ever": {"kind": "total"}}}
WARNING = "was lost with its data"
EVENT = {"item": "mug", "actor": "ann"}
WRITES = {
    "view": EVENT,
    "like": EVENT,
    "unlike": EVENT,
    "rate": EVENT | {"value": 4},
    "add": EVENT | {"signal": "view"},
    "undo": EVENT | {"signal": "like"},
    "add_with_details": EVENT | {"signal": "like"},
    "madd": {"signal": "view", "events": [["mug", "ann"]]},
    "set": {"item": "mug", "tags": ["sale"]},
    "hide": {"items": ["mug"]},
    "block": {"actors": ["bot"]},
}


def info(server, key="shop"):
    return json.loads(server.call("HOT.INFO", key, "JSON"))


def definition(server, key="shop"):
    return info(server, key)["definition"]


@pytest.fixture
def driver(start_driver, server):
    return start_driver(server.port)


@pytest.mark.parametrize("auto_create", ["yes", "no"])
def test_every_write_restores_the_board_and_is_applied(start_driver, server, capfd, auto_create):
    # `capfd` gets the warnings only of a process that the test itself starts.
    driver = start_driver(server.port)
    server.call("CONFIG", "SET", "hot.auto-create", auto_create)
    signals = {"view": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}}
    signals["rating"] = {"kind": "rating"}
    for call, arguments in WRITES.items():
        server.call("FLUSHALL")
        driver("define", board="shop", definition=SEOUL | {"signals": signals})
        usual = driver(call, board="shop", **arguments)
        before = info(server)
        assert WARNING not in capfd.readouterr().err

        server.call("FLUSHALL")
        assert driver(call, board="shop", **arguments) == usual
        after = info(server)
        for field in ["definition", "defined", "items", "counted", "blocked_actors"]:
            assert after[field] == before[field], call
        wait_until(lambda: WARNING in capfd.readouterr().err, "a warning")


def test_a_default_board_from_another_writer_is_replaced(driver, server):
    driver("define", board="shop", definition=SEOUL)
    server.call("FLUSHALL")
    server.call("HOT.LIKE", "shop", "mug", "bob")
    assert driver("info", board="shop")["defined"] is False
    assert driver("like", board="shop", **EVENT) is True
    assert definition(server)["timezone"] == "Asia/Seoul"
    assert driver("get", board="shop", item="mug")["standing"] == {"like": 2}


def test_a_board_that_another_instance_has_restored_is_left_alone(driver, server):
    driver("define", board="shop", definition=SEOUL)
    server.call("FLUSHALL")
    server.call("HOT.DEFINE", "shop", '{"timezone": "Europe/Lisbon"}')
    assert driver("view", board="shop", **EVENT) is True
    assert definition(server)["timezone"] == "Europe/Lisbon"


def test_what_comes_back_is_what_the_server_had(driver, server):
    server.call("HOT.DEFINE", "shop", json.dumps(SEOUL | {"version": 2}))
    driver("define", board="shop", definition={"version": 1})
    driver("dry_run", board="shop", definition={"version": 3})
    assert driver.ask("define", board="shop", definition={"version": 4}) == {"error": "ERR"}
    before = definition(server)
    server.call("FLUSHALL")
    assert driver.ask("info", board="shop") == {"error": "NOBOARD"}
    driver("view", board="shop", **EVENT)
    assert definition(server) == before


def test_a_pipeline_sends_again_only_what_was_refused(start_driver, cluster):
    driver, admin = start_driver(cluster.nodes[0].port, topology="cluster"), cluster.client()
    sales = SEOUL | {"signals": {"sale": {"kind": "count", "dedup": "none"}}}
    boards = ["a", "b", "c"]
    driver("pipeline", calls=[{"call": "define", "board": b, "definition": sales} for b in boards])
    admin.delete("a", "c")

    calls = [{"call": "add", "board": board, "signal": "sale"} | EVENT for board in boards * 2]
    assert driver("pipeline", calls=calls) == [{"result": True}] * 6
    for board in boards:
        assert driver("top_with_scores", board=board, count=1) == [{"item": "mug", "score": 2}]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_batches_go_on_after_a_loss(driver, server, is_replaced):
    driver("define", board="shop", definition=SEOUL)
    driver("view", board="shop", **EVENT)
    driver("batches", board="shop", interval=20)
    assert driver("next")["counts"][0]["item"] == "mug"
    server.stop()
    server.start()
    if is_replaced:
        server.call("HOT.VIEW", "shop", "cup", "ann")

    driver.send("next")
    wait_until(lambda: server.call("EXISTS", "shop") and info(server)["defined"], "the board")
    server.call("HOT.VIEW", "shop", "jug", "ann")
    assert driver.result()["counts"] == [{"signal": "view", "item": "jug", "delta": "1"}]


def test_a_board_that_cannot_be_restored_takes_no_write(driver, server):
    driver("define", board="shop", definition=SEOUL)
    server.call("FLUSHALL")
    server.call("ACL", "SETUSER", "default", "-hot.define")
    assert "permissions" in driver.ask("view", board="shop", **EVENT)["failure"]
    assert server.call("DBSIZE") == 0
