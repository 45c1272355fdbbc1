"""What a replay does to a board."""

import time

import pytest

from program import DAY, HOUR, NOON, as_csv, define, top, values

SIGNALS = {
    "view": {"kind": "count", "dedup": "day"},
    "bid": {"kind": "count", "dedup": "10s", "limit": {"events": 2, "per": "1m"}},
    "sale": {"kind": "count", "dedup": "none"},
    "like": {"kind": "toggle"},
}
WINDOWS = {"day": {"kind": "calendar", "period": "day", "keep": 30}, "ever": {"kind": "total"}}
BOARD = {"signals": SIGNALS, "windows": WINDOWS, "default_window": "ever"}


def without_memory(output):
    return output.split("\nThe board takes")[0]


def test_with_no_board_it_makes_one_for_the_log(server, hot):
    server.call("CONFIG", "SET", "hot.timezone", "Asia/Seoul")
    rows = [
        ["2024-03-14 21:00", signal, "mug", "ann", value]
        for signal, value in [
            *[("View", ""), ("view", ""), ("like", ""), ("Add to cart", "")],
            *[("sale", 9.5), ("sale", 9.5), ("rating", 8)],
        ]
    ]
    output = hot.run("replay", "shop", given=as_csv(rows))
    assert "There was no board 'shop', so this one was made, on the event clock" in output
    assert "7 events, from 2024-03-14T12:00:00Z" in output
    expected = {"add_to_cart": 1, "like": 1, "rating": (8 + 10 * 4.5) / 11, "sale": 19, "view": 1}
    assert values(server, "shop") == {"mug": expected}
    assert without_memory(output).splitlines()[-1].split() == [
        "1",
        "mug",
        "25.82",
        "1",
        "1",
        "4.82",
        "19",
        "1",
        "1",
    ]
    printed = output[output.index("{") : output.rindex("}") + 1]
    assert "has this definition already" in hot.run("define", "shop", "-", given=printed)


def test_it_says_what_did_not_count_and_why(server, hot):
    define(server, "shop", clock="event", **BOARD)
    server.call("HOT.TICK", "shop", NOON)
    server.call("HOT.BLOCK", "shop", "bot")
    rows = [
        *[[NOON, "view", "mug", "ann"]] * 3,
        *[[NOON, "bid", f"lot{lot}", "ann"] for lot in range(5)],
        *[[NOON, "view", "mug", "bot"]] * 4,
        *[[NOON - 2 * HOUR, "view", "jug", "ann"]] * 5,
        *[[NOON, "sale", "mug", "", 0]] * 6,
        *[["", "login", "", "ann"]] * 7,
    ]
    error = hot.refuses("replay", "shop", "--skip-unknown", given=as_csv(rows))
    assert (
        "-: line 14: 5 events, from 2024-03-14T10:00:00Z to 2024-03-14T10:00:00Z, are late" in error
    )
    output = hot.run("replay", "shop", "--skip-unknown", "--late", "skip", given=as_csv(rows))
    assert [line.split(":")[0].split() for line in output.splitlines()[1:8]] == [
        *[["3", "counted"], ["2", "duplicates"], ["3", "limited"], ["4", "blocked"]],
        *[["5", "late"], ["6", "skipped"], ["7", "skipped"]],
    ]
    assert output.startswith("30 events")
    assert "unknown signals ('login')" in output


def test_an_op_or_a_value_of_0_undoes(server, hot):
    log = [[NOON, "save", item, "ann", "", "add"] for item in ("mug", "jug", "cup")]
    log += [[NOON, "save", "mug", "ann", "", "undo"], [NOON, "save", "jug", "ann", 0, ""]]
    hot.run("replay", "shop", given=as_csv(log, "time,signal,item,actor,value,op"))
    assert values(server, "shop") == {"cup": {"save": 1}}


def test_a_name_and_its_un_form_are_one_toggle(server, hot):
    log = [[NOON, "save", "mug", actor] for actor in ("ann", "bob")] + [[NOON, "save", "jug", "cy"]]
    log += [[NOON + 1, "Unsave", "mug", actor] for actor in ("ann", "bob")]
    hot.run("replay", "shop", given=as_csv([*log, [NOON + 1, "unbox", "jug", "cy"]]))
    assert values(server, "shop") == {"jug": {"save": 1, "unbox": 1}}


def test_ratings_get_a_prior_and_the_table_says_how_many_rated(server, hot):
    rows = [[NOON, "classic", user, 4.5] for user in range(30)] + [[NOON, "obscure", 1, 5]]
    log = as_csv(rows, "time,item,actor,rating")
    table = without_memory(hot.run("replay", "films", "--as", "rating", given=log)).splitlines()[
        -3:
    ]
    assert [line.split() for line in table] == [
        ["rank", "item", "score", "rating", "rated"],
        ["1", "classic", "4.12", "4.12", "30"],
        ["2", "obscure", "3.18", "3.18", "1"],
    ]
    assert top(server, "films")[0]["means"] == {"rating": 4.5}
    unnamed = log.replace("rating", "stars")
    assert "--value" in hot.refuses("replay", "other", "--as", "rating", given=unnamed)


def test_a_live_board_takes_an_old_log_only_as_a_backfill_and_only_once(server, hot):
    define(server, "shop", **BOARD)
    then = int(time.time() * 1000) - 3 * DAY
    rows = [[then, "view", "mug", ""]] * 2 + [[then + 1, "like", "mug", "ann"]]
    with_actors = as_csv([*row[:3], "ann"] for row in rows)
    assert "line 2: " in (error := hot.refuses("replay", "shop", given=with_actors))
    assert "--backfill" in error
    hot.run("replay", "shop", "--backfill", given=as_csv(rows))
    saved_again = as_csv(rows[::-1], separator=";")
    assert " 3  sent before" in hot.run("replay", "shop", "--backfill", given=saved_again)
    assert values(server, "shop") == {"mug": {"bid": 0, "like": 1, "sale": 0, "view": 2}}
    date = time.strftime("%F", time.gmtime(then / 1000))
    assert values(server, "shop", "WINDOW", "day", "DATE", date)["mug"]["view"] == 2


def test_only_the_late_events_of_a_log_can_be_backfilled(server, hot):
    define(server, "shop", **BOARD)
    now = int(time.time() * 1000)
    log = as_csv([time, "view", "mug", "ann"] for time in (now - 3 * DAY, now) for _ in range(2))
    assert " 3  counted" in hot.run("replay", "shop", "--late", "backfill", given=log)


def test_a_split_board_is_not_hidden_by_a_new_one(server, hot):
    define(server, "shop:0", shard={"index": 0, "of": 1})
    log = as_csv([[NOON, "view", "mug", "ann"]])
    assert "is a split board" in hot.refuses("replay", "shop", given=log)


def test_a_signal_that_was_skipped_can_be_added_and_the_log_sent_again(server, hot):
    log = as_csv([[NOON, "like", "mug", "ann"], [NOON + 1, "sale", "mug", ""]])
    for names in (["sale"], ["sale", "like"]):
        define(server, "shop", clock="event", signals={name: SIGNALS[name] for name in names})
        hot.run("replay", "shop", "--skip-unknown", given=log)
    assert values(server, "shop") == {"mug": {"like": 1, "sale": 1}}


def test_an_error_from_the_server_stops_it(server, hot):
    define(server, "shop", clock="event", **BOARD)
    server.call("CONFIG", "SET", "maxmemory", 1)
    error = hot.refuses("replay", "shop", given=as_csv([[NOON, "view", "mug", "ann"]]))
    assert "run it again" in error
    assert "line 2: OOM" in error


def test_an_event_that_the_board_refuses_is_named_and_none_after_it_is_sent(server, hot):
    shard = {"index": 1, "of": 4}
    define(server, "shop", clock="event", shard=shard, signals={"sale": SIGNALS["sale"]})
    log = as_csv([NOON + row, "sale", "a" if row == 300 else "b", ""] for row in range(900))
    for _ in range(2):
        assert "line 302: " in hot.refuses("replay", "shop", given=log)
        assert values(server, "shop")["b"]["sale"] == 300


def test_it_ends_with_the_boards_memory_by_part(server, hot):
    signals = {"view": {"kind": "count", "dedup": "none"}}
    define(server, "shop", clock="event", journal="7d", signals=signals)
    rows = ([NOON + number, "view", "mug", f"user:{number}"] for number in range(20_000))
    report = hot.run("replay", "shop", given=as_csv(rows)).split("\nThe board takes ")[1]
    whole, *parts = (line.rstrip(":").split() for line in report.splitlines())
    units = {"B": 1, "kB": 1e3, "MB": 1e6}
    sizes = {part: float(size) * units[unit] for size, unit, part in parts}
    assert next(iter(sizes)) == "journal"
    assert sum(sizes.values()) == pytest.approx(float(whole[0]) * units[whole[1]], rel=0.01)
    assert sum(sizes.values()) == pytest.approx(server.call("MEMORY", "USAGE", "shop"), rel=0.05)
