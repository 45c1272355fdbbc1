"""Refilling a lost board from the write-behind tables."""

import pytest

from workers import (
    AWKWARD_IDS,
    SIGNALS,
    board_contents,
    define,
    run_worker,
    table_contents,
    wait_until_drained,
)

ITEMS = [b"item:%d" % number for number in range(1200)] + AWKWARD_IDS
ACTORS = [b"ann", *AWKWARD_IDS[:2]]


@pytest.fixture
def rebuild(server, postgres):
    return lambda *arguments: run_worker(
        "rebuild", "--redis", server.url, "--database", postgres.url, *arguments
    )


@pytest.fixture
def drained(server, client, start_worker):
    """The contents of the board "shop", all of which are in the tables."""
    define(client, "shop")
    pipeline = client.pipeline(transaction=False)
    for number, item in enumerate(ITEMS):
        actor = ACTORS[number % len(ACTORS)]
        pipeline.execute_command("HOT.ADD", "shop", "view", item, actor, "VALUE", number - 9 or 1)
        pipeline.execute_command("HOT.ADD", "shop", "sale", item, "", "VALUE", f"{number + 1}e-2")
        pipeline.execute_command("HOT.LIKE", "shop", item, actor)
        pipeline.execute_command("HOT.RATE", "shop", item, actor, number % 16 / 3)
        if number % 4 == 0:
            pipeline.execute_command("HOT.UNLIKE", "shop", item, actor)
    pipeline.execute()
    worker = start_worker("--redis", server.url, "shop")
    wait_until_drained(client, "shop")
    assert worker.terminate() == 0
    return contents(client)


def contents(client):
    return board_contents(client, "shop", ITEMS, ACTORS)


def lose_and_define(client, **changes):
    client.delete("shop")
    define(client, "shop", **changes)


def test_a_lost_board_comes_back_and_drains_on(
    server, client, postgres, start_worker, drained, rebuild
):
    ranking = ("HOT.TOP", "shop", len(ITEMS), "DETAILS")
    before = client.execute_command(*ranking)
    lose_and_define(client)

    done = rebuild("shop")
    assert done.returncode == 0, done.stderr
    assert "view 1000/1207" in done.stderr
    assert "view 1207/1207" in done.stderr
    assert contents(client) == drained
    assert client.execute_command(*ranking) == before
    assert client.execute_command("HOT.DRAIN", "shop") is None

    # As after an interruption.
    assert rebuild("--force", "shop").returncode == 0
    assert contents(client) == drained

    client.execute_command("HOT.VIEW", "shop", ITEMS[0], "ann")
    assert client.execute_command("HOT.UNLIKE", "shop", ITEMS[3], "ann") == 1
    start_worker("--redis", server.url, "shop")
    wait_until_drained(client, "shop")
    assert table_contents(postgres, "shop") == contents(client) != drained


def test_a_board_that_was_not_lost_is_left_alone(client, drained, rebuild):
    done = rebuild("shop")
    assert done.returncode == 1
    assert "not empty" in done.stderr
    assert contents(client) == drained


def test_the_board_must_be_defined_and_in_the_tables(client, drained, rebuild):
    client.delete("shop")
    for board, cause in [("shop", "NOBOARD"), ("shpo", "the tables hold nothing")]:
        done = rebuild(board)
        assert done.returncode == 1
        assert cause in done.stderr
    assert client.dbsize() == 0


def test_rows_that_no_longer_fit_are_reported_and_the_rest_load(client, postgres, drained, rebuild):
    postgres.query("INSERT INTO hot_counts VALUES ('shop', 'retired', 'kettle', 1)")
    lose_and_define(client, signals=SIGNALS | {"rating": {"kind": "rating", "min": 1}})
    totals, states = drained
    fitting = {key: rating for key, rating in states.items() if rating is None or rating >= 1}

    done = rebuild("shop")
    assert done.returncode == 1
    assert "skipping retired" in done.stderr
    assert f"rows refused: {len(states) - len(fitting)}." in done.stderr
    assert contents(client) == (totals, fitting)


def test_a_full_server_stops_the_rebuild(client, drained, rebuild):
    lose_and_define(client)
    client.config_set("maxmemory", 1)
    done = rebuild("shop")
    assert done.returncode == 1
    assert "maxmemory" in done.stderr.splitlines()[-1]
    assert "refused" not in done.stderr
