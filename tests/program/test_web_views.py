"""What `redis-hot web` reads, and how much it asks of the server."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from program import define
from redis_servers import HOST, wait_until


def items(page):
    return [row["item"] for row in page["rows"]]


def keys(page):
    return [(board["key"], board["db"]) for board in page["boards"]]


def test_boards_are_found_in_every_database(start_console, server):
    server.call("SET", "text", "1")
    server.call("HOT.VIEW", b"a\xff", "kettle", "ann")
    server.client(db=3).execute_command("HOT.VIEW", "b", "mug", "ann")
    console = start_console(server.url)
    page = console.boards()
    assert keys(page) == [(r"a\xff", 0), ("b", 3)]
    assert "A write created it" in page["boards"][0]["problems"][0]
    assert items(console.view("list", board=r"a\xff")) == ["kettle"]
    assert items(console.view("list", board="b", db="3")) == ["mug"]
    assert console.ask("list", board="b")[1]["message"] == "there is no board 'b'"
    server.call("DEL", b"a\xff")
    define(server, "c")
    wait_until(lambda: keys(console.boards()) == [("b", 3), ("c", 0)], "the next search")


def test_of_many_boards_only_one_page_is_read(start_console, server):
    pipeline = server.client().pipeline(transaction=False)
    for number in range(5_000):
        pipeline.execute_command("HOT.VIEW", f"Shop:{number:04}", "kettle", "ann")
    pipeline.execute()
    console = start_console(server.url)
    assert console.boards()["count"] == 5_000
    before = server.calls("hot.info")
    page = console.view("boards", search="shop:49", offset="50")
    assert keys(page) == [(f"Shop:{number}", 0) for number in range(4950, 4975)]
    assert (page["count"], server.calls("hot.info") - before) == (100, 25)


def test_a_boards_screen_asks_for_its_info_once(start_console, server):
    server.call("HOT.VIEW", "shop", "kettle", "ann")
    console = start_console(server.url)
    assert console.view("board", board="shop")["info"]["items"] == 1
    assert server.calls("hot.info") == 1


def test_a_cluster_shows_all_its_nodes_and_outlives_one(start_console, cluster):
    for node in cluster.nodes:
        node.call("CONFIG", "SET", "cluster-require-full-coverage", "no")
    names = ["a", "b", "c"]
    with cluster.client() as client:
        for name in names:
            client.execute_command("HOT.VIEW", name, f"item of {name}", "ann")
    assert [node.call("DBSIZE") for node in cluster.nodes] == [1, 1, 1]
    console = start_console(cluster.url)
    assert keys(console.boards()) == [(name, 0) for name in names]
    assert [report["problems"] for report in console.view("servers")] == [[], [], []]
    cluster.move_slot("c")
    for name in names:
        assert items(console.view("list", board=name)) == [f"item of {name}"]

    cluster.nodes[0].stop()

    def shows_the_outage():
        status, page = console.ask("boards")
        return status == 200 and ["info" in it for it in page["boards"]] == [True, False, True]

    wait_until(shows_the_outage, "the board of the first node to be unreadable")
    wait_until(lambda: sum(len(it["problems"]) for it in console.view("servers")) == 1, "its node")


def test_tabs_share_one_read(start_console, server):
    server.call("HOT.VIEW", "shop", "kettle", "ann")
    console = start_console(server.url)
    server.call("CLIENT", "PAUSE", 5_000)
    with ThreadPoolExecutor(20) as tabs:
        statuses = tabs.map(lambda _: console.request("/api/list?board=shop")[0], range(20))
        assert set(statuses) == {504}
    assert items(console.view("list", board="shop")) == ["kettle"]
    assert server.calls("hot.top") == 1


def test_it_starts_before_the_server_and_follows_it_back(start_console, server):
    server.stop()
    console = start_console(server.url)
    status, failure = console.ask("servers")
    assert (status, "can't connect" in failure["message"]) == (503, True)
    server.start()
    define(server, "shop")
    assert keys(console.boards()) == [("shop", 0)]


@pytest.mark.parametrize(
    "text", ["it's", 'a "b" $(echo c) `d` !e', "back\\slash'", "line\nend", "\u202eé"]
)
def test_the_command_gives_the_same_list_when_it_is_pasted(start_console, server, text):
    define(server, text, segments=["country"])
    server.call("HOT.VIEW", text, "kettle", "ann", "IN", "country", text)
    server.call("HOT.VIEW", text, "mug", "ann")
    console = start_console(server.url)
    [(key, _)] = keys(console.boards())
    page = console.view("list", board=key, segment="country", value=key, filter="view >= 1")
    assert items(page) == ["kettle"]
    pasted = ["redis-cli", "-h", HOST, "-p", str(server.port)]
    output = subprocess.run(pasted, input=page["command"], capture_output=True, text=True).stdout
    assert ("kettle" in output, "mug" in output) == (True, False)
    in_a_shell = subprocess.check_output(["bash", "-c", f"printf '%s ' {page['command']}"])
    assert in_a_shell.decode().translate({34: "", 39: ""}).split() == (
        page["command"].translate({34: "", 39: ""}).split()
    )


@pytest.mark.parametrize(
    ("data", "key", "name"),
    [
        ({"Title": "Blue\nkettle", "label": "x"}, "", r"Blue\nkettle"),
        ({"name": "x", "nom": "Bouilloire"}, "nom", "Bouilloire"),
        ("Kettle", "", "Kettle"),
        ({"name": {"en": "x"}}, "", None),
        ({"name": "k" * 5_000}, "", "k" * 200),
    ],
)
def test_an_item_is_named_by_its_data(start_console, server, data, key, name):
    server.call("HOT.VIEW", "shop", "kettle", "ann")
    server.call("HOT.SET", "shop", "kettle", "DATA", json.dumps(data))
    [row] = start_console(server.url).view("list", board="shop", name=key)["rows"]
    assert row["name"] == name


@pytest.mark.parametrize(
    ("periods", "has_moves"),
    [({"ago": "6"}, True), ({"ago": "7"}, False), ({"span": "4"}, True), ({"span": "5"}, False)],
)
def test_moves_are_asked_for_only_where_they_are_kept(start_console, server, periods, has_moves):
    define(server, "shop")
    page = start_console(server.url).view("list", board="shop", **periods)
    assert page["command"].endswith("MOVES") == has_moves


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"window": "week"}, "the board has no window 'week'"),
        ({"ago": "-1"}, "ago must be a whole number"),
        ({"db": "99"}, "out of range"),
        ({"tag": "a\\"}, r"write a backslash as \\"),
        ({"board": "text"}, "WRONGTYPE"),
    ],
)
def test_a_bad_request_is_told_why(start_console, server, params, cause):
    define(server, "shop")
    server.call("SET", "text", "1")
    status, failure = start_console(server.url).ask("list", **({"board": "shop"} | params))
    assert status == 400
    assert cause in failure["message"]
