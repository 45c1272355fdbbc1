"""redis-hot define and doctor."""

import json

import pytest

from program import Program, define, info
from server_clock import ServerClock

DAILY = {"version": 2, "windows": {"top": {"kind": "calendar", "period": "day"}}}


def test_define_shows_the_difference_and_applies_it(server, hot):
    made = hot.run("define", "shop", "-", given="\ufeff" + json.dumps(DAILY))
    assert made.startswith("A new board 'shop':\n")
    change = json.dumps(DAILY | {"lateness": "2 hours", "fields": {"price": "number"}})
    shown = 'Changes to \'shop\':\n  + fields.price: "number"\n  ~ lateness: "1h" -> "2h"\n'
    assert hot.run("define", "shop", "-", "--dry-run", given=change) == (
        shown + "Nothing was changed.\n"
    )
    assert hot.run("define", "shop", "-", given=change) == shown + "Applied.\n"
    assert info(server, "shop")["definition"]["lateness"] == "2h"


def test_define_loses_data_only_when_forced(server, hot):
    define(server, "shop", **DAILY)
    before, weekly = server.call("DEBUG", "DIGEST"), json.dumps(DAILY).replace('"day"', '"week"')
    refusal = hot.refuses("define", "shop", "-", given=weekly)
    assert "It discards" in refusal
    assert "window 'top'" in refusal
    assert "It discards" in hot.run("define", "shop", "-", "--force", "--dry-run", given=weekly)
    assert 'lower "version"' in hot.refuses("define", "shop", "-", "--force", given="{}")
    assert "lateness" in hot.refuses("define", "shop", "-", given='{"lateness": "soon"}')
    assert "missing.json: No such file" in hot.refuses("define", "shop", "missing.json")
    assert server.call("DEBUG", "DIGEST") == before
    hot.run("define", "shop", "-", "--force", given=weekly)
    assert info(server, "shop")["definition"]["windows"]["top"]["period"] == "week"


def test_doctor_has_no_more_to_say_once_its_advice_is_taken(server, hot):
    define(server, "shop")
    server.call("CONFIG", "SET", "lazyfree-lazy-user-del", "no")
    advised = {
        "appendonly": "yes",
        "hot.auto-create": "no",
        "lazyfree-lazy-user-del": "yes",
    }
    for setting, value in advised.items():
        assert f"{setting} {value}" in hot.run("doctor")
        server.call("CONFIG", "SET", setting, value)
        assert setting not in hot.run("doctor")
    assert hot.run("doctor").endswith("Checked 1 board.\nNo problems.\n")


@pytest.mark.parametrize(
    ("commands", "problem"),
    [
        (["CONFIG SET maxmemory 1gb maxmemory-policy allkeys-lru"], "Set maxmemory-policy"),
        (["CONFIG SET maxmemory 1"], "events get OOM"),
        (["CONFIG SET maxmemory 1gb maxmemory-policy volatile-lru", "EXPIRE shop 99"], "has a TTL"),
        (["HOT.DEFINE shop {}"], "Board 'shop' in database 2: "),
        (["DEL shop", "HOT.VIEW shop kettle ann"], "A write created it"),
        (["CONFIG SET hot.debug-time-offset 500"], "hot.debug-time-offset 0"),
    ],
)
def test_doctor_fails_on_a_problem(server, hot, commands, problem):
    client = server.client(db=2)
    client.execute_command("HOT.DEFINE", "shop", '{"version": 1}')
    for command in commands:
        client.execute_command(*command.split())
    output = hot.refuses("doctor")
    assert problem in output
    assert output.endswith("found 1 problem\n")


def test_doctor_reports_a_step_of_the_clock(start_server, tmp_path):
    clock = ServerClock(tmp_path)
    server = start_server(environment=clock.environment)
    define(server, "shop")
    clock.set_ahead(86_400_000)
    server.call("HOT.TOP", "shop", 1)
    assert "The system clock has stepped forward" in Program(server.url).refuses("doctor")


def test_a_server_without_the_module_is_named_as_such(start_server):
    hot = Program(start_server(load_module=False).url)
    assert "The module is not loaded" in hot.refuses("doctor")
    assert "has not loaded the redis-hot module" in hot.refuses("top", "shop")
