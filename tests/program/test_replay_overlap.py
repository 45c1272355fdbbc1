"""However files are sent, each event counts once, or the replay is refused and sends nothing."""

import contextlib
import json
import random
import time
from collections import Counter

import pytest

from program import DAY, HOUR, NOON, Program, as_csv, define, info, interrupt, top, values
from redis_servers import HOST, wait_until
from relay import Relay

MINUTE = 60_000
SIGNALS = {
    "view": {"kind": "count", "dedup": "day"},
    "bid": {"kind": "count", "dedup": "10s", "limit": {"events": 2, "per": "1m"}},
    "sale": {"kind": "count", "dedup": "none"},
    "like": {"kind": "toggle"},
    "rating": {"kind": "rating"},
}
BOARD = {"signals": SIGNALS, "windows": {"ever": {"kind": "total"}}}


def sales(*minutes, item="mug"):
    return as_csv([NOON + minute * MINUTE, "sale", item, ""] for minute in minutes)


def sold(server, key="shop"):
    return Counter({item: row["sale"] for item, row in values(server, key).items()})


def write(tmp_path, **logs):
    for name, log in logs.items():
        (tmp_path / name).write_text(log)
    return [tmp_path / name for name in logs]


@pytest.mark.parametrize(
    ("first", "second", "flags", "total"),
    [
        ((0, 10, 20, 30), (0, 10, 20, 30, 5), [], 5),
        ((0, 10, 20), (10, 20, 30), [], 4),
        ((10, 20, 30), (0, 10, 20), [], 4),
        ((0, 10, 20), (0, 10, 20, 30), ["--backfill"], 4),
        ((0, 0), (0, 0, 0), [], 3),
        ((0, 10, 20, 30), (10, 30), [], 4),
        ((0, 20), (10, 30), [], 4),
    ],
)
def test_two_logs_count_each_event_once_in_turn_or_together(
    server, hot, tmp_path, first, second, flags, total
):
    define(server, "shop", clock="event", **BOARD)
    files = write(tmp_path, first=sales(*first), second=sales(*second))
    for file in files * 2:
        hot.run("replay", "shop", file, *flags)
    assert sold(server) == {"mug": total}
    hot.run("replay", "both", *files, *flags, "--overlap", "skip")
    assert sold(server, "both") == {"mug": total}


def test_receipts_go_with_their_board(server, hot):
    for _ in range(2):
        server.call("DEL", "shop")
        define(server, "shop", **BOARD)
        server.call("HOT.VIEW", "shop", "jug", "ann")
        hot.run("replay", "shop", "--backfill", given=sales(0, 10, 20))
        assert sold(server)["mug"] == 3
    assert server.call("KEYS", "*") == ["shop"]
    assert " 3  sent before" in hot.run("replay", "shop", "--backfill", given=sales(0, 10, 20))
    hot.run("replay", "shop", "--backfill", "--force", given=sales(0, 10, 20))
    assert sold(server)["mug"] == 6


def week_of(server_name, events):
    rng = random.Random(server_name)
    times = sorted(NOON + rng.randrange(7 * DAY // 1000) * 1000 for _ in range(events))
    return as_csv([time, "sale", f"i{rng.randrange(3)}", ""] for time in times)


@pytest.mark.parametrize("events", [50, 6000])
def test_the_logs_of_two_servers_all_count(server, hot, tmp_path, events):
    define(server, "shop", clock="event", **BOARD)
    one, other = write(tmp_path, one=week_of("one", events), other=week_of("other", events))
    hot.run("replay", "shop", one)
    before, error = server.call("DEBUG", "DIGEST"), hot.refuses("replay", "shop", other)
    assert error.startswith(f"redis-hot: {other}: line 2: ")
    assert "from 2024-03-14T" in error
    assert server.call("DEBUG", "DIGEST") == before

    way_out = ["--late backfill", *(["--overlap count"] if events > 4096 else [])]
    assert all(flag in error for flag in way_out)
    for files in ([other], [other], [one], [one, other]):
        hot.run("replay", "shop", *files, *" ".join([*way_out, "--overlap count"][:2]).split())
        assert sold(server).total() == 2 * events
    hot.run("replay", "both", one, other, "--overlap", "count")
    assert sold(server, "both") == sold(server)


def test_rows_that_only_may_be_the_same_need_a_choice(server, hot, tmp_path):
    files = write(tmp_path, one=sales(0, 5, 10), other=sales(1, 5, 9))
    error = hot.refuses("replay", "shop", *files)
    assert f"{files[1]}: line 3: 1 event, from 2024-03-14T12:05:00Z" in error
    assert server.call("DBSIZE") == 0
    for choice, total in [("skip", 5), ("count", 6)]:
        hot.run("replay", choice, *files, "--overlap", choice)
        hot.run("replay", f"{choice} in turn", given=sales(0, 4, 5, 10))
        assert "--overlap" in hot.refuses("replay", f"{choice} in turn", files[1])
        for _ in range(2):
            hot.run("replay", f"{choice} in turn", files[1], "--overlap", choice)
        assert sold(server, choice)["mug"] == total == sold(server, f"{choice} in turn")["mug"] - 1


def test_files_are_merged_by_time_and_exports_that_agree_need_no_choice(server, hot, tmp_path):
    likes = [[NOON + DAY, "unlike", "mug", "ann"], [NOON, "like", "mug", "ann"]]
    files = write(tmp_path, new=as_csv(likes[:1]), empty="", old=as_csv(likes[1:]))
    files += write(tmp_path, first=sales(0, 10, 20), second=sales(10, 20, 30))
    assert " 5  copies" in hot.run("replay", "shop", *files, files[-1])
    assert values(server, "shop") == {"mug": {"like": 0, "sale": 4}}


def test_where_dedup_catches_repeats_overlaps_need_no_choice(server, hot, tmp_path):
    def views(*actors):
        rows = [[NOON + actor * HOUR, "view", "mug", actor] for actor in actors]
        return as_csv(rows)

    files = write(tmp_path, one=views(0, 2, 5), other=views(1, 2, 4))
    for _ in range(2):
        hot.run("replay", "shop", *files)
        assert values(server, "shop") == {"mug": {"view": 5}}


def test_a_backfill_yields_to_what_members_have_done_since(server, hot):
    define(server, "shop", **BOARD)
    server.call("HOT.LIKE", "shop", "mug", "ann")
    server.call("HOT.RATE", "shop", "mug", "ann", 5)
    then = int(time.time() * 1000) - 365 * DAY
    log = [[then, "like", "mug", actor] for actor in ("ann", "bob", "cy")]
    log += [[then + 1, "unlike", "mug", actor] for actor in ("ann", "bob")]
    hot.run("replay", "shop", "--backfill", given=as_csv([*log, [then, "rating", "mug", "ann", 1]]))
    item = json.loads(server.call("HOT.GET", "shop", "mug", "FOR", "ann", "JSON"))
    assert (item["mine"]["like"], item["mine"]["rating"], item["values"]["like"]) == (1, 5, 2)

    older = as_csv([[then - DAY, "like", "mug", "bob"]])
    assert "later undos" in hot.refuses("replay", "shop", "--backfill", given=older)


def history(rng, count):
    """Rows in order of time, with ties, and with equal rows next to each other."""
    now, gap = NOON, rng.choice([2, 600, 30_000])
    for number in range(count):
        now += rng.randrange(gap) // 2 * 2
        yield from [(now, "sale", f"i{number % 5}", f"u{number}")] * rng.choice([1, 1, 1, 2])


def some_of(rng, rows, earlier_files):
    """A stretch, a stretch with gaps, or an earlier file with a few more rows."""
    unique = list(dict.fromkeys(rows))
    start, end = sorted(rng.sample(range(len(unique) + 1), 2))
    chosen = rng.choice(
        [
            set(unique[:end]),
            set(unique[start:end]),
            set(rng.sample(unique[start:end], (end - start + 1) // 2)),
            {*rng.choice(earlier_files or [unique[:end]]), *rng.sample(unique, rng.randrange(3))},
        ]
    )
    return [row for row in rows if row in chosen][:: rng.choice([1, 1, -1])]


@pytest.mark.parametrize(("count", "seeds"), [(12, range(30)), (5000, range(4))])
def test_any_files_in_any_order_count_once_or_are_refused(server, hot, tmp_path, count, seeds):
    outcomes = Counter()
    for seed in seeds:
        rng, key, files, sent = random.Random(seed), f"board{seed}", [], Counter()
        rows = list(history(rng, count))
        define(server, key, clock="event", lateness=rng.choice(["1s", "1h", "7d"]), **BOARD)
        for _ in range(7):
            files.append(some_of(rng, rows, files))
            chosen = rng.choice([files[-1:], files[-1:], rng.choices(files, k=2)])
            paths = write(tmp_path, **{f"{at}": as_csv(file) for at, file in enumerate(chosen)})
            flags = rng.choice([[], ["--backfill"], ["--late", "backfill"]])
            before, process = (
                server.call("DEBUG", "DIGEST"),
                hot.start("replay", key, *paths, *flags),
            )
            output, error = process.communicate()
            if process.returncode:
                assert b"Nothing was sent" in error, (seed, error)
                assert server.call("DEBUG", "DIGEST") == before
            else:
                for file in chosen:
                    sent |= Counter(file)
            assert sold(server, key) == Counter(row[2] for row in sent.elements()), seed
            outcomes["refused" if error else "known" if b"sent before" in output else "new"] += 1
    assert min(outcomes[outcome] for outcome in ("refused", "known", "new")) >= len(seeds) / 2


def test_a_large_log_may_grow_rotate_and_be_exported_again(server, hot):
    define(server, "shop", clock="event", lateness="7d", **BOARD)
    rows = [[NOON + number // 3 * 10_000, "sale", "mug", number] for number in range(21_000)]
    straggler, second_hour = rows.pop(4000), 3 * HOUR // 10_000
    for log, total in [
        (rows[:9000], 9000),
        (rows[:12_000], 12_000),
        ([*rows[:12_000], straggler], 12_001),
        (rows[12_000:18_000], 18_001),
        ([straggler, *rows[second_hour:]], 21_000),
        ([straggler, *rows], 21_000),
    ]:
        hot.run("replay", "shop", given=as_csv(log))
        assert sold(server)["mug"] == total


def long_log(start, signals, gap, count=30_000):
    """Each tenth of it has items of its own, such as `part3:7`."""

    def row(index):
        item = f"part{index * 10 // count}:{index % 11}"
        return [start + index // 3 * gap, signals[index % len(signals)], item, f"u{index % 13}"]

    return as_csv(map(row, range(count)))


@pytest.mark.parametrize(("lateness", "gap"), [("1s", 300), ("7d", 300), ("1h", 0)])
def test_an_interrupted_replay_can_be_run_again(server, hot, tmp_path, lateness, gap):
    signals = ["view", "bid", "sale", "like", "unlike", "like", "sale"]
    [file] = write(tmp_path, log=long_log(NOON, signals, gap))
    for key in ("shop", "whole"):
        define(server, key, clock="event", lateness=lateness, **BOARD)
    hot.run("replay", "whole", file)
    interrupt(server, 5, file)
    assert 0 < info(server, "shop")["counted"] < info(server, "whole")["counted"]
    hot.run("replay", "shop", file)
    assert top(server, "shop") == top(server, "whole")
    assert " 30,000  sent before" in hot.run("replay", "shop", file)


def test_an_interrupted_backfill_goes_on_at_any_later_time_beside_another_log(
    server, hot, tmp_path
):
    define(server, "shop", clock="event", **BOARD)
    hot.run("replay", "shop", given=week_of("one", 6000))
    [file] = write(tmp_path, log=long_log(NOON + 1, ["sale"], 2000))
    flags = ["--backfill", "--overlap", "count"]
    for part in (3, 7):
        interrupt(server, part, file, *flags)
    assert 6000 < sold(server).total() < 36_000
    server.call("HOT.TICK", "shop", NOON + 100 * DAY)
    for _ in range(2):
        hot.run("replay", "shop", file, *flags)
        assert sold(server).total() == 36_000


def test_two_replays_at_once_count_nothing_twice(server, hot, tmp_path):
    define(server, "shop", clock="event", **BOARD)
    [file] = write(tmp_path, log=long_log(NOON, ["sale"], 100, count=20_000))
    # CLIENT PAUSE would be shorter, but Valkey 9.1 may never resume a pipeline after it.
    with contextlib.closing(Relay(server)) as one, contextlib.closing(Relay(server)) as other:
        relays = [one, other]
        traps = [relay.stop_at(b"part0:", at_reply=False, only_delays=True) for relay in relays]
        programs = [Program(f"redis://{HOST}:{relay.port}") for relay in relays]
        processes = [program.start("replay", "shop", file) for program in programs]
        wait_until(lambda: all(trap.reached.is_set() for trap in traps), "both to send")
        for trap in traps:
            trap.released.set()
        assert b"another replay is running" in b"".join(it.communicate()[1] for it in processes)
    hot.run("replay", "shop", file)
    assert sold(server).total() == 20_000


def test_logs_that_grow_for_many_runs_are_never_counted_again(server, hot, tmp_path):
    define(server, "shop", clock="event", lateness="7d", **BOARD)

    def grow(rounds):
        rows = [[NOON + number * 1000, "sale", "mug", number] for number in range(rounds * 200)]
        return write(tmp_path, one=as_csv(rows[::2]), other=as_csv(rows[1::2]))

    for rounds in range(1, 50):
        processes = (
            hot.start("replay", "shop", file, "--overlap", "count") for file in grow(rounds)
        )
        if error := b"".join(process.communicate()[1] for process in processes):
            break
        assert sold(server)["mug"] == rounds * 200
    assert b"Give all their files to one replay" in error
    hot.run("replay", "shop", *grow(rounds))
    assert sold(server)["mug"] == rounds * 200


def test_a_repeated_like_does_not_overturn_an_unlike_of_the_same_time(server, hot, tmp_path):
    define(server, "shop", clock="event", **BOARD)
    rows = [[NOON, "like", "mug", actor] for actor in range(3000)]
    hot.run(
        "replay", "shop", given=as_csv(rows + [[NOON, "unlike", "mug", n] for n in range(1500)])
    )
    assert "--overlap skip" in hot.refuses("replay", "shop", given=as_csv(rows[:1000]))

    like, unlike = ([NOON, signal, "mug", "ann"] for signal in ("like", "unlike"))
    one = as_csv([like, unlike, [NOON + MINUTE, "like", "jug", "bob"]])
    other = as_csv([[NOON - MINUTE, "like", "jug", "cy"], like])
    files = write(tmp_path, one=one, other=other)
    for key, order in [("first", files), ("second", files[::-1])]:
        hot.run("replay", key, *order, "--overlap", "skip")
        assert server.call("HOT.TOP", key, 9) == ["jug"]


def test_ties_between_files_do_not_depend_on_the_order_of_the_arguments(server, hot, tmp_path):
    older = as_csv([[NOON - MINUTE, "like", "jug", "bob"], [NOON, "like", "mug", "ann"]])
    newer = as_csv([[NOON, "unlike", "mug", "ann"], [NOON + MINUTE, "like", "jug", "cy"]])
    hot.run("replay", "shop", *write(tmp_path, newer=newer, empty="", older=older))
    assert server.call("HOT.TOP", "shop", 9) == ["jug"]


def test_dedup_is_not_trusted_once_the_marks_are_gone(server, hot, tmp_path):
    rows = [[NOON + number * 10, "view", "mug", number] for number in range(6000)]
    define(server, "shop", clock="event", **BOARD)
    hot.run("replay", "shop", given=as_csv(rows[:5000]))
    hot.run("export", "shop", tmp_path / "export")
    hot.run("import", "imported", tmp_path / "export")
    server.call("COPY", "shop", "redefined")
    signals = SIGNALS | {"view": {"kind": "count", "dedup": "week"}}
    server.call(
        "HOT.DEFINE",
        "redefined",
        json.dumps(BOARD | {"clock": "event", "signals": signals}),
        "FORCE",
    )

    hot.run("replay", "shop", given=as_csv(rows[3:]))
    for key in ("imported", "redefined"):
        assert "--overlap skip" in hot.refuses("replay", key, given=as_csv(rows[3:]))
        hot.run("replay", key, "--overlap", "skip", given=as_csv(rows[3:]))
    assert [values(server, key)["mug"]["view"] for key in ("shop", "imported", "redefined")] == [
        6000
    ] * 3


def test_the_same_rows_in_another_form_are_not_counted_again(server, hot):
    define(server, "shop", clock="event", **BOARD)
    log = as_csv(
        [[NOON + minute * MINUTE, "mug", "ann", 1] for minute in range(3)], "time,item,user,value"
    )
    hot.run("replay", "shop", "--as", "sale", given=log)
    error = hot.refuses("replay", "shop", "--as", "sale", "--actor", "user", given=log)
    assert "3 events" in error
    assert "other flags" in error
    completed = hot.refuses("replay", "shop", "--as", "sale", given=log.rstrip() + "250\n")
    assert "half-written" in completed
    assert sold(server) == {"mug": 3}

    line = '192.0.2.1 - - [14/Mar/2024:12:00:00 +0000] "GET /mug HTTP/1.1" 200 5 "-" "Mozi'
    assert "log format" in hot.refuses("replay", "site", "--format", "access-log", given=line)


def test_a_backfill_does_not_revive_a_vote_that_another_of_its_group_displaced(server, hot):
    vote = {"kind": "toggle", "group": "vote"}
    define(server, "shop", clock="event", signals=SIGNALS | {"up": vote, "down": vote})
    rows = [[NOON, "down", "mug", "ann"], [NOON + 1, "undown", "mug", "ann"]]
    hot.run("replay", "shop", given=as_csv([*rows, [NOON + DAY, "view", "mug", "bob"]]))
    older = as_csv([[NOON - 30 * DAY, "up", "mug", "ann"]])
    assert "later undos" in hot.refuses("replay", "shop", "--backfill", given=older)
