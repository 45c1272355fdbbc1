"""redis-hot totals, and top --invisible."""

import json

import pytest

from program import DAY, NOON, define, top

DAYS = ["2024-03-14T00:00:00+09:00", "2024-03-15T00:00:00+09:00"]


@pytest.fixture(autouse=True)
def shop(server):
    define(
        server,
        "shop",
        clock="event",
        timezone="Asia/Seoul",
        segments=["country"],
        fields={"seller": "text"},
        signals={
            "sale": {"kind": "count", "dedup": "none", "decimals": 3},
            "like": {"kind": "toggle"},
            "rating": {"kind": "rating", "weight": 0},
        },
        windows={
            "day": {"kind": "calendar", "period": "day", "keep": 1},
            "all": {"kind": "total"},
            "fading": {"kind": "decay", "half_life": "1d"},
        },
        default_window="day",
    )
    server.call("HOT.SET", "shop", "mug", "DATA", '{"seller":"ann"}', "TAGS", 1, "cups")
    server.call("HOT.SET", "shop", "jug", "DATA", '{"seller":"bob"}', "AVAILABLE", 0)
    for day, item, amount, country in [
        (0, "mug", 7.125, "US"),
        (0, "jug", 6, "KR"),
        (1, "mug", 1, "KR"),
        (1, "jug", 30, "US"),
        (1, b"-\xff", 0.5, "US"),
    ]:
        options = ["VALUE", amount, "AT", NOON + day * DAY, "IN", "country", country]
        server.call("HOT.ADD", "shop", "sale", item, "", *options)
    server.call("HOT.LIKE", "shop", "mug", "eve")


@pytest.mark.parametrize(
    ("flags", "sums"),
    [
        ([], ["0,13.125", "1,31.5"]),
        (["--item", "jug"], ["0,6", "0,30"]),
        (["--item", b"-\xff"], ["0,0", "0,0.5"]),
        (["--item", "unknown"], ["0,0", "0,0"]),
        (["--tag", "cups"], ["0,7.125", "1,1"]),
        (["--in", "country=KR"], ["0,6", "0,1"]),
        (["--in", "country=US", "--item", "mug"], ["0,7.125", "0,0"]),
        (["--filter", ".seller == $who", "--param", "who=bob"], ["0,6", "0,30"]),
        (["--filter", "visible"], ["0,7.125", "1,1.5"]),
    ],
)
def test_each_option_chooses_what_is_summed(hot, flags, sums):
    rows = [f"{day},{row}" for day, row in zip(DAYS, sums, strict=True)]
    assert hot.run("totals", "shop", "--csv", *flags).splitlines() == ["start,like,sale", *rows]


def test_the_table_rounds_and_json_is_the_reply(server, hot):
    assert hot.run("totals", "shop").splitlines() == [
        " start                      like   sale",
        f" {DAYS[0]}     0  13.12",
        f" {DAYS[1]}     1   31.5",
    ]
    assert hot.run("totals", "shop", "--json") == (server.call("HOT.TOTALS", "shop", "JSON") + "\n")


def test_a_total_window_has_one_row_with_no_start(hot):
    assert hot.run("totals", "shop", "--window", "all", "--csv") == "start,like,sale\n,1,44.625\n"
    assert " all time " in hot.run("totals", "shop", "--window", "all")


def test_a_sum_keeps_more_digits_than_a_double_has(server, hot):
    signals = {"view": {"kind": "count", "dedup": "none"}}
    define(server, "big", signals=signals, windows={"all": {"kind": "total"}})
    for item in range(9):
        server.call("HOT.IMPORT", "big", "all", "view", item, 2**51 - 1)
    assert hot.run("totals", "big", "--csv") == f"start,view\n,{9 * (2**51 - 1)}\n"


def test_a_mistake_is_named(hot):
    assert "there is no board 'other'" in hot.refuses("totals", "other")
    assert "decay" in hot.refuses("totals", "shop", "--window", "fading")
    assert "may use only item" in hot.refuses("totals", "shop", "--filter", "score > 1")
    for flags in (["--item", "mug", "--tag", "cups"], ["--json", "--csv"]):
        assert "cannot be used with" in hot.run("totals", "shop", *flags, status=2)


def test_top_lists_invisible_items_and_says_which_they_are(server, hot):
    assert "jug" not in hot.run("top", "shop")
    assert hot.run("top", "shop", "--invisible", "-n", "2", "--csv").splitlines() == [
        "rank,item,score,visible,like,rating,sale",
        "1,jug,30,0,0,0,30",
        "2,mug,2,1,1,0,1",
    ]
    first_row = hot.run("top", "shop", "--invisible").splitlines()[1].split()
    assert (first_row[:4], first_row[-1]) == (["1", "jug", "30", "0"], "▃█")
    listed = json.loads(hot.run("top", "shop", "--invisible", "--json"))
    assert listed == top(server, "shop", "INVISIBLE")
