"""`redis-hot rebuild`."""

import random
import threading

import pytest

from boards import SIGNALS, contents, define, info, wait_until_drained, write_at_random
from databases import only_on


@pytest.fixture
def lost(hot, client):
    """What the board had, before it was lost and defined again."""
    define(client, "shop")
    write_at_random(client, random.Random(5), "shop", 1_500)
    hot.sync("shop")
    had = contents(client, "shop")
    client.delete("shop")
    define(client, "shop")
    return had


def test_a_lost_board_comes_back_and_nothing_is_fed_back(hot, client, database, lost):
    stored = database.counts("shop")
    hot.run("rebuild", "shop")
    assert contents(client, "shop") == lost
    assert (info(client, "shop")["pending"], info(client, "shop")["pending_imports"]) == (0, 0)
    assert "restored 0." in hot.run("rebuild", "shop")
    assert database.counts("shop") == stored

    # Imports come back as imports, so a later one replaces them on both sides.
    write_at_random(client, random.Random(6), "shop", 1_500)
    hot.sync("shop")
    assert database.contents("shop") == contents(client, "shop")


def test_it_may_be_written_to_and_drained_meanwhile(hot, server, client, database):
    define(client, "shop")
    many = range(2_500)
    for signal, pair in [("view", lambda n: (n, "")), ("like", lambda n: (n % 2, n))]:
        client.execute_command(
            "HOT.MADD", "shop", signal, 2_500, *(x for n in many for x in pair(n))
        )
    hot.sync("shop")
    client.delete("shop")
    define(client, "shop")
    views, unliked, done = [1] * 2_500, set(), threading.Event()

    def write(count):
        for _ in range(count):
            number = rng.choice(many)
            client.execute_command("HOT.VIEW", "shop", number, "ann")
            client.execute_command("HOT.UNLIKE", "shop", number % 2, number)
            views[number] += 1
            unliked.add(number)

    def write_until_done():
        while not done.wait(0.005):
            write(1)

    rng = random.Random(7)
    write(100)
    worker = hot.start_sync("shop")
    writer = threading.Thread(target=write_until_done)
    writer.start()
    try:
        hot.run("rebuild", "shop")
    finally:
        done.set()
        writer.join()
    wait_until_drained(client, "shop")
    worker.terminate()
    totals, states = contents(client, "shop")
    assert [totals["view", b"%d" % number] for number in many] == views
    assert {int(actor) for _, _, actor in states} == set(many) - unliked
    assert database.contents("shop") == (totals, states)


@only_on("sqlite")
def test_what_a_board_had_before_it_drained_is_not_lost(hot, client):
    define(client, "shop", drain=False)
    client.execute_command("HOT.ADD", "shop", "view", "mug", "", "VALUE", 100, "IMPORT")
    client.execute_command("HOT.ADD", "shop", "view", "mug", "", "VALUE", 20)
    define(client, "shop")
    client.execute_command("HOT.VIEW", "shop", "mug", "ann")
    hot.sync("shop")
    hot.run("rebuild", "shop")
    assert contents(client, "shop") == ({("view", b"mug"): 121}, {})


@only_on("sqlite")
def test_rows_that_no_longer_fit_are_named_and_the_rest_restored(hot, client, lost):
    signals = SIGNALS | {"rating": SIGNALS["rating"] | {"max": 4}}
    define(client, "shop", signals={name: signals[name] for name in signals if name != "sale"})
    printed = hot.refuses("rebuild", "shop")
    totals, states = lost
    fitting = {key: rating for key, rating in states.items() if rating != 5}
    assert "no signal 'sale'" in printed
    assert "must be from 0 to 4" in printed
    assert f"refused {len(states) - len(fitting)} rows" in printed
    totals = {key: total for key, total in totals.items() if key[0] != "sale"}
    assert contents(client, "shop") == (totals, fitting)


@only_on("sqlite")
def test_it_needs_a_board_that_drains_and_rows_of_it(hot, server, client, database):
    assert "define the board again" in hot.refuses("rebuild", "shop")
    server.call("HOT.VIEW", "shop", "mug", "ann")
    assert "does not drain" in hot.refuses("rebuild", "shop")
    define(client, "shop")
    assert "unable to open" in hot.refuses("rebuild", "shop")
    assert not database.file.exists()
    hot.sync("shop")
    assert "hold nothing" in hot.refuses("rebuild", "shop")


@only_on("sqlite")
def test_a_full_server_stops_it_and_a_second_run_finishes(hot, server, client, lost):
    server.call("CONFIG", "SET", "maxmemory", 1)
    assert "OOM" in hot.refuses("rebuild", "shop")
    server.call("CONFIG", "SET", "maxmemory", 0)
    hot.run("rebuild", "shop")
    assert contents(client, "shop") == lost


@only_on("sqlite")
def test_counts_with_no_total_window_to_go_into_are_named(hot, client, lost):
    define(client, "shop", windows={"today": {"kind": "calendar", "period": "day"}})
    assert "no total window to put 'view' in" in hot.run("rebuild", "shop")
    define(client, "shop")
    hot.run("rebuild", "shop")
    assert contents(client, "shop") == lost
