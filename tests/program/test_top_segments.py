"""redis-hot top --in and --fill."""

import json

import pytest

from program import DAY, NOON, define, top


@pytest.fixture(autouse=True)
def shop(server):
    define(
        server,
        "shop",
        clock="event",
        segments=["country"],
        signals={"sale": {"kind": "count", "dedup": "none"}},
        windows={"day": {"kind": "calendar", "period": "day", "keep": 1}, "all": {"kind": "total"}},
        default_window="day",
    )
    for day, item, amount, country in [
        (0, "mug", 7, "US"),
        (0, "jug", 6, "US"),
        (0, "pot", 9, b"a=\xff"),
        (1, "mug", 1, "KR"),
        (1, "jug", 3, "US"),
    ]:
        options = ["VALUE", amount, "AT", NOON + day * DAY, "IN", "country", country]
        server.call("HOT.ADD", "shop", "sale", item, "", *options)


def table(hot, *flags):
    return [line.split() for line in hot.run("top", "shop", *flags).splitlines()]


def test_a_segment_has_its_own_figures_and_sparklines(hot):
    assert table(hot, "--in", "country=KR")[1:] == [["1", "mug", "1", "1", "▁█"]]
    assert table(hot, "--in", b"country=a=\xff", "--window", "all")[1:] == [["1", "pot", "9", "9"]]
    assert hot.run("top", "shop", "--in", "country=FR") == "The list is empty.\n"
    assert table(hot, "--in", "country=") == table(hot)


def test_a_filled_row_is_marked_and_has_the_history_of_its_own_list(server, hot):
    flags = ["--in", "country=KR", "--fill", "day", "--fill", "all"]
    assert table(hot, *flags) == [
        ["rank", "item", "score", "filled", "sale", "history"],
        ["1", "mug", "1", "0", "1", "▁█"],
        ["2", "jug", "3", "1", "3", "█▅"],
        ["3", "pot", "9", "2", "9"],
    ]
    assert hot.run("top", "shop", *flags, "--csv", "--offset", "2") == (
        "rank,item,score,filled,sale\n3,pot,9,2,9\n"
    )
    expected = top(server, "shop", "IN", "country", "KR", "FILL", "day", "FILL", "all")
    assert json.loads(hot.run("top", "shop", *flags, "--json")) == expected


def test_watch_follows_one_segment(server, hot):
    with hot.start("top", "shop", "--in", "country=KR", "--watch", "--json") as process:
        try:
            assert [row["item"] for row in json.loads(process.stdout.readline())] == ["mug"]
            for item, country in [("cup", "US"), ("tin", "KR")]:
                server.call("HOT.ADD", "shop", "sale", item, "", "IN", "country", country)
            assert [row["item"] for row in json.loads(process.stdout.readline())] == ["mug", "tin"]
        finally:
            process.kill()


def test_mistakes_are_named(hot):
    assert "like country=KR" in hot.run("top", "shop", "--in", "KR", status=2)
    assert "'city'" in hot.refuses("top", "shop", "--in", "city=Seoul")
    assert "'week'" in hot.refuses("top", "shop", "--fill", "week")
    assert "FILL" in hot.refuses("top", "shop", "--fill", "all", "--moves")
