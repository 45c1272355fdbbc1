"""What a replay does to a board, once and when it is run again."""

import json
import time

import pytest

from program import DAY, HOUR, NOON, as_csv, define, info, top, values
from redis_servers import wait_until

SIGNALS = {
    "view": {"kind": "count", "dedup": "day"},
    "bid": {"kind": "count", "dedup": "10s", "limit": {"events": 2, "per": "1m"}},
    "sale": {"kind": "count", "dedup": "none"},
    "like": {"kind": "toggle"},
}
WINDOWS = {"day": {"kind": "calendar", "period": "day", "keep": 30}, "ever": {"kind": "total"}}
BOARD = {"signals": SIGNALS, "windows": WINDOWS, "default_window": "ever"}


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
    expected = {"add_to_cart": 1, "like": 1, "rating": 8, "sale": 19, "view": 1}
    assert values(server, "shop") == {"mug": expected}
    assert output.splitlines()[-1].split() == ["1", "mug", "29", "1", "1", "8", "19", "1"]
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
    output = hot.run("replay", "shop", "--skip-unknown", given=as_csv(rows))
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


def long_log(start, signals, count=200_000):
    rows = (
        [start + index * 100, signals[index % len(signals)], f"i{index % 11}", f"u{index % 13}"]
        for index in range(count)
    )
    return as_csv(rows)


def interrupt(server, hot, *arguments):
    """Stops the program while the server is holding up its commands."""
    process = hot.start("replay", "shop", *arguments)
    admin = server.client()
    while not json.loads(admin.execute_command("HOT.INFO", "shop", "JSON"))["counted"]:
        assert process.poll() is None
    admin.execute_command("CLIENT", "PAUSE", 60_000, "WRITE")
    process.kill()
    process.communicate()
    admin.execute_command("CLIENT", "UNPAUSE")
    wait_until(lambda: "hot.add" not in str(admin.client_list()), "its connection to close")


@pytest.mark.parametrize("lateness", ["1s", "1h", "7d"])
def test_an_interrupted_replay_can_be_run_again(server, hot, tmp_path, lateness):
    file = tmp_path / "log.csv"
    file.write_text(long_log(NOON, ["view", "bid", "sale", "like", "unlike", "like", "bid"]))
    for key in ("shop", "whole"):
        define(server, key, clock="event", lateness=lateness, **BOARD)
    hot.run("replay", "whole", file)
    interrupt(server, hot, file)
    assert info(server, "shop")["counted"] < info(server, "whole")["counted"]
    hot.run("replay", "shop", file)
    assert top(server, "shop") == top(server, "whole")
    assert " 0  counted\n" in hot.run("replay", "shop", file)


def test_a_log_that_has_grown_adds_its_new_lines_and_another_log_all_of_its_own(server, hot):
    define(server, "shop", clock="event", **BOARD)
    sale = [NOON, "sale", "mug", ""]
    hot.run("replay", "shop", given=as_csv([sale] * 2))
    hot.run("replay", "shop", given=as_csv([sale] * 3))
    assert values(server, "shop")["mug"]["sale"] == 3
    hot.run("replay", "shop", given=as_csv([[NOON, "sale", "jug", ""], sale]))
    assert values(server, "shop")["mug"]["sale"] == 4
    old = as_csv([[NOON - DAY, "sale", "mug", ""]])
    assert "every event is late" in hot.refuses("replay", "shop", given=old)


def test_a_live_board_takes_an_old_log_only_as_a_backfill_and_only_once(server, hot):
    define(server, "shop", **BOARD)
    then = int(time.time() * 1000) - 3 * DAY
    rows = [[then, "view", "mug", ""]] * 2 + [[then + 1, "like", "mug", "ann"]]
    with_actors = as_csv([*row[:3], "ann"] for row in rows)
    assert "line 2: " in (error := hot.refuses("replay", "shop", given=with_actors))
    assert "--backfill" in error
    hot.run("replay", "shop", "--backfill", given=as_csv(rows))
    saved_again = as_csv(rows[::-1], separator=";")
    assert "backfilled already" in hot.run("replay", "shop", "--backfill", given=saved_again)
    assert values(server, "shop") == {"mug": {"bid": 0, "like": 1, "sale": 0, "view": 2}}
    date = time.strftime("%F", time.gmtime(then / 1000))
    assert values(server, "shop", "WINDOW", "day", "DATE", date)["mug"]["view"] == 2
    hot.run("replay", "shop", "--backfill", "--force", given=saved_again)
    assert values(server, "shop")["mug"]["view"] == 4
    server.call("DEL", "shop")
    define(server, "shop", **BOARD)
    hot.run("replay", "shop", "--backfill", given=saved_again)
    assert values(server, "shop")["mug"]["view"] == 2


def test_a_signal_that_was_skipped_can_be_added_and_the_log_sent_again(server, hot):
    log = as_csv([[NOON, "like", "mug", "ann"], [NOON + 1, "sale", "mug", ""]])
    for names in (["sale"], ["sale", "like"]):
        define(server, "shop", clock="event", signals={name: SIGNALS[name] for name in names})
        hot.run("replay", "shop", "--skip-unknown", given=log)
    assert values(server, "shop") == {"mug": {"like": 1, "sale": 1}}


def test_an_interrupted_backfill_goes_on_while_its_tokens_last(server, hot, tmp_path):
    define(server, "shop", clock="event", **BOARD)
    server.call("HOT.TICK", "shop", NOON)
    file = tmp_path / "log.csv"
    file.write_text(long_log(NOON - 9 * DAY, ["sale"]))
    interrupt(server, hot, file, "--backfill")
    assert info(server, "shop")["counted"] < 200_000
    server.call("COPY", "shop", "interrupted")

    server.call("HOT.TICK", "shop", NOON + HOUR)
    assert "could count some events twice" in hot.refuses("replay", "shop", file, "--backfill")
    server.call("RENAME", "interrupted", "shop")
    hot.run("replay", "shop", file, "--backfill")
    assert sum(row["sale"] for row in values(server, "shop").values()) == 200_000


def test_an_error_from_the_server_stops_it(server, hot):
    define(server, "shop", clock="event", **BOARD)
    server.call("CONFIG", "SET", "maxmemory", 1)
    error = hot.refuses("replay", "shop", given=as_csv([[NOON, "view", "mug", "ann"]]))
    assert "run it again" in error
    assert "line 2: OOM" in error
