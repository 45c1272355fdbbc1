"""What `redis-hot web --allow-writes` changes, and what it leaves alone."""

import contextlib
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from program import define, info, top
from redis_servers import HOST, wait_until
from relay import Relay

SHARDS = ["big:0", "big:1", "big:2"]


@pytest.fixture
def console(start_console, server):
    define(server, "shop", journal="7d")
    for index, key in enumerate(SHARDS):
        define(server, key, journal="7d", shard={"index": index, "of": 3})
    return start_console(server.url, "--allow-writes")


def change(server, key, **changes):
    base = info(server, key)["definition"]
    return {"board": key, "base": base, "definition": json.dumps(base | changes)}


def test_a_loss_is_applied_only_once_it_has_been_shown(console, server):
    shorter = change(server, "shop", journal="1d")
    review = console.act("review", **shorter)
    assert review["changes"] == ['~ journal: "7d" -> "1d"', "~ version: 0 -> 1"]
    assert len(review["losses"]) == 1
    assert "more would be lost" in console.request("/api/apply", shorter)[1]["message"]
    assert info(server, "shop")["definition"] == shorter["base"]
    console.act("apply", **shorter, losses=review["losses"])
    assert info(server, "shop")["definition"] == json.loads(review["definition"])
    # The application starts again, with the definition that it has always sent.
    define(server, "shop", journal="7d")
    assert info(server, "shop")["definition"]["journal"] == "1d"


def test_no_change_is_refused(console, server):
    status, failure = console.request("/api/review", change(server, "shop"))
    assert (status, failure["message"]) == (400, "this is the board's definition already")


def test_a_change_made_a_moment_before_is_not_overwritten(start_console, server):
    define(server, "shop")
    with contextlib.closing(Relay(server)) as relay, ThreadPoolExecutor() as page:
        console = start_console(f"redis://{HOST}:{relay.port}", "--allow-writes")
        stop = relay.stop_at(b"EVAL", at_reply=False, only_delays=True)
        applied = page.submit(console.request, "/api/apply", change(server, "shop", journal="1d"))
        assert stop.reached.wait(60)
        define(server, "shop", lateness="2h")
        stop.released.set()
        assert applied.result()[0] == 409
    definition = info(server, "shop")["definition"]
    assert (definition["lateness"], "journal" in definition) == ("2h", False)


def test_a_definition_goes_to_every_shard_or_to_none(console, server):
    longer = change(server, "big:1", journal="14d")
    define(server, "big:2", journal="8d")
    assert console.request("/api/apply", longer)[0] == 409
    assert [info(server, key)["definition"]["journal"] for key in SHARDS] == ["7d", "7d", "8d"]
    # This is what an attempt leaves if it is cut short.
    define(server, "big:2", journal="14d", version=1)
    console.act("apply", **longer)
    definitions = [info(server, key)["definition"] for key in SHARDS]
    assert [(it["journal"], it["shard"]["index"]) for it in definitions] == [
        ("14d", index) for index in range(3)
    ]


def test_an_actor_is_blocked_and_retracted_on_every_shard(console, server):
    for number in range(30):
        item = f"item:{number}"
        server.call("HOT.VIEW", SHARDS[zlib.crc32(item.encode()) % 3], item, b"bot\xff")
    bot = {"board": "big:1", "actor": r"bot\xff"}
    assert [console.act("block", **bot)["changed"] for _ in range(2)] == [True, False]
    assert console.act("retract", **bot) == {"events": 30, "states": 0, "more": 0}
    assert [(top(server, it), info(server, it)["blocked_actors"]) for it in SHARDS] == [([], 1)] * 3
    console.act("unblock", **bot)
    assert [info(server, key)["blocked_actors"] for key in SHARDS] == [0, 0, 0]


@pytest.mark.parametrize(("action", "board"), [("hide", "big:2"), ("block", "big:0")])
def test_a_lost_board_is_not_created(console, server, action, board):
    server.call("DEL", "big:2")
    before = server.call("DEBUG", "DIGEST")
    _, failure = console.request(f"/api/{action}", {"board": board, "item": "a", "actor": "b"})
    assert failure["message"] == "there is no board 'big:2'"
    assert server.call("DEBUG", "DIGEST") == before


def test_a_change_goes_to_the_new_primary_while_the_old_one_takes_writes(
    start_console, start_server, server, replica, tmp_path, monkeypatch
):
    config = tmp_path / "sentinel.conf"
    config.write_text(f"sentinel monitor main {HOST} {server.port} 1\n")
    sentinel = start_server("--sentinel", config=config, load_module=False)
    monkeypatch.setenv("REDIS_SENTINELS", sentinel.url)
    monkeypatch.setenv("REDIS_SENTINEL_MASTER", "main")
    server.call("HOT.VIEW", "shop", "mug", "ann")
    wait_until(lambda: replica.call("EXISTS", "shop"), "the board to be replicated")
    console = start_console(server.url, "--allow-writes")
    # These are a failover's steps, up to the one at which Sentinel demotes the old primary.
    replica.call("REPLICAOF", "NO", "ONE")
    sentinel.call("SENTINEL", "REMOVE", "main")
    sentinel.call("SENTINEL", "MONITOR", "main", HOST, replica.port, 1)
    console.act("hide", board="shop", item="mug")
    assert [it.call("HOT.TOP", "shop", 5) for it in [server, replica]] == [["mug"], []]
    assert console.view("list", board="shop")["rows"] == []
