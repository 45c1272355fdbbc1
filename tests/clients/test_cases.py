"""clients/cases.json, through every client.

A step is a driver's request, and what must come of it: exactly `result`, a result that has what
`includes` lists, the same elements as `unordered`, or an `error`. "$id" is the last `id` seen.
"""

import json

import pytest

from drivers import LIBRARIES, RESP2_ONLY
from redis_servers import ROOT

CASES = json.loads((ROOT / "clients/cases.json").read_text())
EXPECTATIONS = {"result", "includes", "unordered", "error"}
INTERNAL = {"hot.sync", "hot.load"}
FOR_THE_PROGRAM = {"hot.replay", "hot.receipts", "hot.addreceipt", "hot.dump", "hot.rebuild"}
SPOKEN = [(it, n) for it in LIBRARIES for n in (2, 3) if n == 2 or it not in RESP2_ONLY]


def only(actual, expected):
    """`actual`, without the fields that `expected` leaves out."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {name: only(actual[name], expected[name]) for name in actual.keys() & expected}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return list(map(only, actual, expected))
    return actual


def strictly(value):
    """To Python, True equals 1."""
    if isinstance(value, dict):
        return {name: strictly(field) for name, field in value.items()}
    if isinstance(value, list):
        return list(map(strictly, value))
    return f"<{value}>" if isinstance(value, bool) else value


def run_cases(driver):
    last_id = None
    for board, steps in CASES.items():
        for step in steps:
            [kind] = step.keys() & EXPECTATIONS
            request = {"board": board} | {
                name: last_id if value == "$id" else value
                for name, value in step.items()
                if name != kind
            }
            answer = driver.ask(request.pop("call"), **request)
            result = answer.get("result")
            if isinstance(result, dict):
                last_id = result.get("id", last_id)
            if kind == "includes" and "result" in answer:
                answer = {kind: only(result, step[kind])}
            elif kind == "unordered" and "result" in answer:
                answer = {kind: sorted(result)}
            assert strictly(answer) == strictly({kind: step[kind]}), f"{board}: {step}"


@pytest.mark.parametrize(("library", "protocol"), SPOKEN)
def test_the_cases_pass_and_use_every_command(start_driver, server, protocol):
    server.call("SET", "a string", "not a board")
    run_cases(start_driver(server.port, protocol=protocol))

    documented = {name for name in server.call("COMMAND DOCS")[::2] if name.startswith("hot.")}
    used = {name.removeprefix("cmdstat_") for name in server.call("INFO", "commandstats")}
    assert len(documented) > 30
    unused = {name.lower() for name in documented} - {name.lower() for name in used}
    assert unused == INTERNAL | FOR_THE_PROGRAM


@pytest.mark.parametrize(("library", "protocol"), SPOKEN)
def test_on_a_cluster_each_call_goes_straight_to_its_node(start_driver, cluster, protocol):
    cluster.client().set("a string", "not a board")
    run_cases(start_driver(cluster.nodes[0].port, protocol=protocol, topology="cluster"))
    for node in cluster.nodes:
        assert node.call("DBSIZE") > 0
        assert "errorstat_MOVED" not in node.call("INFO", "errorstats")


@pytest.mark.parametrize(("library", "protocol"), SPOKEN)
def test_the_protocol_is_the_one_asked_for(start_driver, server, protocol):
    start_driver(server.port, protocol=protocol)("card", board="shop")
    [own] = (it for it in server.client().client_list() if it["cmd"].lower() == "hot.card")
    assert own["resp"] == str(protocol)
