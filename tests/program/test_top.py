"""redis-hot top."""

import csv
import json

import pytest

from program import DAY, NOON, define, top
from redis_servers import wait_until


@pytest.fixture(autouse=True)
def shop(server):
    define(
        server,
        "shop",
        clock="event",
        fields={"price": "number", "seller": "text"},
        signals={"sale": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}},
        windows={"day": {"kind": "calendar", "period": "day", "keep": 3}, "all": {"kind": "total"}},
        default_window="day",
    )
    sales = {"mug": [8, 0, 4], "jug": [1, 9, 3], "cup": [0, 1, 2], "pot": [5, 5, 0]}
    for day in range(3):
        for item, amounts in sales.items():
            if amounts[day]:
                options = ["VALUE", amounts[day], "AT", NOON + day * DAY]
                server.call("HOT.ADD", "shop", "sale", item, "", *options)
    for price, item in enumerate(sales):
        data = json.dumps({"price": price, "seller": "ann" if "u" in item else "bob"})
        server.call("HOT.SET", "shop", item, "DATA", data, "TAGS", 2, item[1], item[2])


def test_the_table_has_figures_and_sparklines(hot):
    assert [line.split() for line in hot.run("top", "shop", "-n", "2", "--moves").splitlines()] == [
        ["rank", "item", "score", "previous", "like", "sale", "history"],
        ["1", "mug", "4", "0", "4", "▁█▁▅"],
        ["2", "jug", "3", "1", "0", "3", "▁▂█▄"],
    ]
    assert "history" not in hot.run("top", "shop", "--window", "all")
    assert hot.run("top", "shop", "--tag", "none") == "The list is empty.\n"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--window all", None),
        ("--ago 1", None),
        ("--date 2024-03-14", None),
        ("--span 3", None),
        ("--by -.price --all", None),
        ("--tag u --tag g", None),
        ("--for ann", None),
        ("--offset 1", None),
        ("--after 4 mug", None),
        ("--around nothing", None),
        ("--moves", None),
        ("--cap seller=2", "CAP seller 2"),
        ("--filter .price<$most --param most=2", "FILTER .price<$most PARAM most 2"),
        ("--filter .seller!=$who --param who=ann", 'FILTER .seller!=$who PARAM who "ann"'),
    ],
)
def test_each_list_option_reaches_the_server(server, hot, flags, options):
    words = [word[2:].upper() if word.startswith("--") else word for word in flags.split()]
    expected = top(server, "shop", *(options.split() if options else words))
    assert json.loads(hot.run("top", "shop", "--json", *flags.split())) == expected
    assert expected != top(server, "shop")


def test_ids_stay_text(server, hot):
    for value, item in [(90, "=1+1"), (80, b"\x1b[2J\xff")]:
        server.call("HOT.ADD", "shop", "sale", item, "", "VALUE", value)
    assert list(csv.reader(hot.run("top", "shop", "-n", "2", "--csv").splitlines())) == [
        ["rank", "item", "score", "like", "sale"],
        ["1", "%3D1+1", "90", "0", "90"],
        ["2", "%1B[2J%FF", "80", "0", "80"],
    ]
    assert r" \u{1b}[2J\xff " in hot.run("top", "shop")


def test_json_is_one_line_and_nothing_can_steer_a_terminal_or_start_a_formula(server, hot):
    item, formula = "a\x9b\x7f\u202eb", 'a;"=1+1'
    for value, one in [(90, item), (80, formula)]:
        server.call("HOT.ADD", "shop", "sale", one, "", "VALUE", value)
    server.call("HOT.SET", "shop", item, "DATA", '{\n\t"note": "\u202e\\n"\r\n}')
    line = hot.run("top", "shop", "--json")
    assert line.removesuffix("\n").isprintable()
    assert json.loads(line) == top(server, "shop")
    rows = hot.run("top", "shop", "-n", "2", "--csv").splitlines()[1:]
    assert rows == ["1,a%C2%9B%7F%E2%80%AEb,90,0,90", "2,a;%22=1+1,80,0,80"]


def test_only_the_table_rounds(hot):
    flags = ["top", "shop", "-n", "1", "--by", "sale / 3"]
    assert hot.run(*flags).splitlines()[1].split()[:3] == ["1", "mug", "1.33"]
    assert "1,mug,1.333333," in hot.run(*flags, "--csv")


def test_watch_outlasts_a_lost_connection_and_a_lost_board(server, hot):
    with hot.start("top", "shop", "-n", "1", "--watch", "--json") as process:
        try:
            first = process.stdout.readline()
            wait_until(lambda: server.call("INFO", "clients")["blocked_clients"], "it to wait")
            server.call("CLIENT", "KILL", "TYPE", "normal")
            assert b"trying again" in process.stderr.readline()
            assert process.stdout.readline() == first
            server.call("DEL", "shop")
            assert process.stdout.readline() == b"[]\n"
            server.call("HOT.VIEW", "shop", "lamp", "ann")
            assert json.loads(process.stdout.readline())[0]["item"] == "lamp"
        finally:
            process.kill()


def test_watch_prints_each_change(server, hot):
    with hot.start("top", "shop", "-n", "1", "--watch", "--json") as process:
        try:
            assert json.loads(process.stdout.readline())[0]["item"] == "mug"
            server.call("HOT.HIDE", "shop", "mug")
            assert json.loads(process.stdout.readline())[0]["item"] == "jug"
            process.stdout.close()
            server.call("HOT.SHOW", "shop", "mug")
            assert (process.wait(60), process.stderr.read()) == (0, b"")
        finally:
            process.kill()


def test_mistakes_are_named(server, hot):
    assert "there is no board 'shpo'" in hot.refuses("top", "shpo")
    assert "'week'" in hot.refuses("top", "shop", "--window", "week")
    assert "cannot be used with" in hot.run("top", "shop", "--json", "--csv", status=2)
    server.call("SET", "text", 1)
    assert "WRONGTYPE" in hot.refuses("top", "text")
