"""What every client does for its user when it writes."""

import json

# The libraries that send a command again when its connection closes before the reply.
RESENDING = {"redis-py", "ioredis", "lettuce"}
SALES = json.dumps(
    {
        "journal": "1d",
        "signals": {"sale": {"kind": "count", "dedup": "none"}},
        "windows": {"ever": {"kind": "total"}},
    }
)


def test_an_event_that_is_sent_again_counts_once(library, start_driver, server, relay):
    server.call("HOT.DEFINE", "shop", SALES)
    driver = start_driver(relay.port)
    sale = {"board": "shop", "signal": "sale", "item": "mug", "actor": "ann"}
    assert driver("add", **sale) is driver("add", **sale) is True

    relay.lose_the_reply_to(b"HOT.ADD")
    answer = driver.ask("add", **sale)
    assert server.call("HOT.TOP", "shop", 1, "WITHSCORES") == ["mug", "3"]
    if library in RESENDING:
        assert answer == {"result": False}
        assert json.loads(server.call("HOT.INFO", "shop", "JSON"))["duplicates"] == 1


def test_a_batch_that_is_sent_again_counts_once(library, start_driver, server, relay):
    server.call("HOT.DEFINE", "shop", SALES)
    driver = start_driver(relay.port)
    sales = {"board": "shop", "signal": "sale", "events": [["mug", "ann"], ["mug", "ann"]]}
    assert driver("madd", **sales) == ["counted", "counted"]

    relay.lose_the_reply_to(b"HOT.MADD")
    answer = driver.ask("madd", **sales)
    assert server.call("HOT.TOP", "shop", 1, "WITHSCORES") == ["mug", "4"]
    if library in RESENDING:
        assert answer == {"result": ["duplicate", "duplicate"]}


def test_a_view_takes_no_memory_for_its_token(start_driver, server):
    driver = start_driver(server.port)
    for actor in range(200):
        driver("view", board="typed", item="mug", actor=str(actor))
        server.call("HOT.VIEW", "raw", "mug", actor)
    typed, raw = (json.loads(server.call("HOT.INFO", key, "JSON")) for key in ("typed", "raw"))
    assert typed["counted"] == 200
    # 200 tokens would take several kilobytes.
    assert typed["memory"] - raw["memory"] < 500


def test_every_kind_of_event_has_a_token_of_its_own(start_driver, server):
    server.call("CONFIG", "SET", "slowlog-log-slower-than", 0)
    driver = start_driver(server.port)
    event, like = {"board": "shop", "item": "mug", "actor": "ann"}, {"signal": "like"}
    calls = {"view": {}, "like": {}, "unlike": {}, "rate": {"value": 3}}
    calls |= dict.fromkeys(["add", "undo", "add_with_details", "undo_with_details"], like)
    for call, arguments in calls.items():
        driver.ask(call, **event, **arguments)
    driver("view", **event, id="")
    driver("madd", board="shop", signal="view", events=[["mug", "ann"]])

    sent = [entry["command"].split() for entry in server.client().slowlog_get(128)]
    tokens = {words[words.index(b"RETRY") + 1] for words in sent if b"mug" in words}
    assert len(tokens) == len(calls) + 2
    assert {len(token) for token in tokens} == {12}


def test_a_write_that_panicked_has_a_code_of_its_own(start_driver, server):
    driver, event = start_driver(server.port), {"board": "shop", "item": "mug", "actor": "ann"}
    driver("define", board="shop", definition={})
    server.call("CONFIG", "SET", "hot.debug-panic", "yes")
    assert driver.ask("view", **event) == {"error": "INTERNAL"}


def test_a_retraction_goes_on_until_it_is_done(start_driver, server):
    server.call("HOT.DEFINE", "shop", SALES)
    server.call("HOT.MADD", "shop", "sale", 2500, *(w for n in range(2500) for w in (n, "bot")))
    driver = start_driver(server.port)
    assert driver("retract", board="shop", actor="bot") == {"events": 2500, "states": 0}
    assert server.call("HOT.CARD", "shop") == 0


def test_a_full_server_has_a_code_and_a_denied_command_has_none(start_driver, server):
    driver = start_driver(server.port)
    assert driver("card", board="shop") == 0
    server.call("CONFIG", "SET", "maxmemory", 1)
    assert driver.ask("view", board="shop", item="mug", actor="ann") == {"error": "OOM"}
    server.call("ACL", "SETUSER", "default", "-hot.card")
    assert "permissions" in driver.ask("card", board="shop")["failure"]
