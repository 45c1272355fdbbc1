"""Boards with people, a histogram and a limit by item, as the program fills and moves them."""

import csv
import json
import random
import zlib
from urllib.parse import unquote_to_bytes

import pytest

from program import DAY, HOUR, NOON, as_csv, define, info, top

MINUTE = 60_000
PEOPLE = {
    "now": {"of": "view", "length": "2h", "step": "10m"},
    "week": {"of": "view", "length": "7d", "step": "1h"},
    "players": {"of": "play", "length": "3d", "step": "1d"},
}
BOARD = {
    "clock": "event",
    "lateness": "10d",
    "signals": {
        "view": {"kind": "count", "dedup": "day"},
        "play": {
            "kind": "count",
            "dedup": "none",
            "limit": {"events": 1, "per": "1d", "scope": "item"},
        },
        "rating": {"kind": "rating", "histogram": 1},
    },
    "windows": {"ever": {"kind": "total"}},
    "people": PEOPLE,
}
ITEMS = [b"mug", b"jug", b"=cup", b"\xfe", b'a,"b"\r\n', b"pot", b"%41"]
ACTORS = [b"@ann", b"\xff\x00", b" pad ", *(b"u%d" % number for number in range(30))]


def make_events(items=ITEMS, actors=ACTORS, now=NOON):
    """They cover nine days, and many are in the last hours, where most views are duplicates."""
    rng = random.Random(1)
    times = [now - rng.randrange(rng.choice([9 * DAY, 3 * HOUR])) for _ in range(1_500)]
    signals = rng.choices(["view", "play", "rating"], [3, 2, 1], k=len(times))
    return [
        (
            at,
            signal,
            rng.choice(items),
            rng.choice(actors),
            rng.randint(1, 5 if signal == "rating" else 1),
        )
        for at, signal in zip(sorted(times), signals, strict=True)
    ]


def fill(server, events=None, **changes):
    define(server, "shop", **BOARD | changes)
    for at, signal, item, actor, value in events or make_events():
        server.call("HOT.ADD", "shop", signal, item, actor, "VALUE", value, "AT", at)


def details(server, *keys):
    rows = (row for key in keys for row in top(server, key, "ALL"))
    return {row["item"]: (row["values"], row["people"], row["histograms"]) for row in rows}


def persons(server, *keys):
    """Each actor's latest step on each item."""
    found = []
    for key in keys:
        cursor = None
        while cursor != 0:
            cursor, rows = server.call("HOT.EXPORT", key, cursor or 0, "COUNT", 500, "STEPS")
            cursor = int(cursor)
            found += [row for row in rows if json.loads(row)["type"] == "person"]
    return sorted(found)


def test_an_import_has_the_same_people_and_they_leave_at_the_same_times(server, hot, tmp_path):
    fill(server)
    hot.run("export", "shop", tmp_path)
    hot.run("import", "copy", tmp_path)
    assert info(server, "copy")["definition"] == info(server, "shop")["definition"]
    assert {json.loads(row)["people"] for row in persons(server, "shop")} == set(PEOPLE)
    assert persons(server, "copy") == persons(server, "shop")
    before = None
    for later in (0, HOUR, 2 * DAY, 7 * DAY):
        for key in ("shop", "copy"):
            server.call("HOT.TICK", key, NOON + later)
        assert details(server, "copy") == details(server, "shop") != before
        before = details(server, "shop")


def test_an_import_on_the_wall_clock_has_the_same_people(server, hot, tmp_path):
    now = NOON
    server.set_wall_clock(now)

    fill(
        server,
        [event for event in make_events(now=now) if event[0] > now - DAY],
        clock="wall",
        people={"week": PEOPLE["week"]},
    )
    hot.run("export", "shop", tmp_path)
    hot.run("import", "copy", tmp_path)
    assert persons(server, "copy") == persons(server, "shop") != []


def test_an_event_clock_that_never_moved_keeps_its_people(server, hot, tmp_path):
    define(server, "shop", **BOARD)
    server.call("HOT.VIEW", "shop", "mug", "ann")
    hot.run("export", "shop", tmp_path)
    hot.run("import", "copy", tmp_path)
    assert top(server, "copy")[0]["people"] == {"now": 1, "players": 0, "week": 1}


def test_people_and_histograms_outlast_any_change_of_shards(server, hot, tmp_path):
    fill(server, segments=["country"])
    source = "shop"
    for name, flags, shards in [
        ("four", ["--shards", "4"], 4),
        ("three", ["--shards", "3"], 3),
        ("one", ["--no-shards"], 0),
    ]:
        hot.run("export", source, tmp_path / name)
        hot.run("import", name, tmp_path / name, *flags)
        keys, source = [f"{name}:{index}" for index in range(shards)] or [name], name
        assert persons(server, *keys) == persons(server, "shop"), name
        assert details(server, *keys) == details(server, "shop"), name
    plays = [
        server.call("HOT.ADD", f"three:{zlib.crc32(item) % 3}", "play", item, "eve")
        for item in ITEMS * 2
    ]
    assert plays == [1] * len(ITEMS) + [0] * len(ITEMS)


def test_a_histogram_comes_back_with_ratings_from_an_earlier_range(server, hot, tmp_path):
    fill(server)
    narrower = {"rating": {"kind": "rating", "min": 2, "max": 4, "histogram": 0.5}}
    definition = json.dumps(BOARD | {"signals": BOARD["signals"] | narrower})
    server.call("HOT.DEFINE", "shop", definition, "FORCE")
    hot.run("export", "shop", tmp_path)
    hot.run("import", "copy", tmp_path)
    assert details(server, "copy") == details(server, "shop")
    for row in top(server, "copy"):
        bins = dict(row["histograms"]["rating"])
        assert list(bins) == [2, 2.5, 3, 3.5, 4]
        assert sum(bins.values()) == row["standing"]["rating"] > 0


def test_the_sheet_has_ids_as_text(server, hot, tmp_path):
    fill(server)
    hot.run("export", "shop", tmp_path)
    with (tmp_path / "people.csv").open(newline="") as text:
        rows = list(csv.DictReader(text))
    assert len(rows) == len(persons(server, "shop"))
    assert {unquote_to_bytes(row["item"]) for row in rows} == set(ITEMS)
    assert {unquote_to_bytes(row["actor"]) for row in rows} == set(ACTORS)
    for cell in (cell for row in rows for cell in row.values()):
        assert cell.isprintable()
        assert not cell.startswith(tuple("=+-@ ")), cell


def test_only_a_board_with_people_has_the_sheet(server, hot, tmp_path):
    def format_and_sheets():
        optional = {"people.csv", "segments.csv"} & {file.name for file in tmp_path.iterdir()}
        return json.loads((tmp_path / "exported.json").read_text())["format"], optional

    define(server, "shop", **BOARD)
    define(server, "plain", **BOARD | {"people": {}})
    hot.run("export", "shop", tmp_path)
    assert format_and_sheets() == (3, {"people.csv"})
    assert (tmp_path / "states.csv").read_text() == "item,actor,signal,state,at\n"
    hot.run("export", "plain", tmp_path, "--force")
    assert format_and_sheets() == (2, set())

    (tmp_path / "people.csv").write_text("mine")
    hot.run("export", "plain", tmp_path, "--force")
    assert (tmp_path / "people.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",week,", ",month,", "people.csv: line 2: unknown people"),
        (",ann,", ",,", "people.csv: line 2: "),
        ("2024-03-14T12", "2024-03-14T13", "has not begun"),
        ("2024-03-14T12:00:00Z", "", "people.csv: line 2: "),
        ("mug,ann,week,2024-03-14T12:00:00Z\n", "", "cut short"),
    ],
    ids=range(5),
)
def test_a_bad_sheet_leaves_no_board(server, hot, tmp_path, old, new, cause):
    fill(server, [(NOON, "view", "mug", "ann", 1)], people={"week": PEOPLE["week"]})
    hot.run("export", "shop", tmp_path)
    sheet = tmp_path / "people.csv"
    sheet.write_text(sheet.read_text().replace(old, new))
    assert cause in hot.refuses("import", "copy", tmp_path)
    assert server.call("EXISTS", "copy") == 0


def test_a_backup_has_people_histograms_and_the_counters_of_the_limit(server, hot, tmp_path):
    fill(server)
    assert server.call("HOT.ADD", "shop", "play", "mug", "eve") == 1
    hot.run("backup", "shop", tmp_path / "backup")
    hot.run("restore", "copy", tmp_path / "backup")
    assert persons(server, "copy") == persons(server, "shop")
    assert details(server, "copy") == details(server, "shop")
    assert [server.call("HOT.ADD", "copy", "play", item, "eve") for item in ("mug", "jug")] == [
        0,
        1,
    ]


def test_a_replay_gives_the_people_of_live_events_and_a_second_one_changes_nothing(server, hot):
    events = make_events(items=["mug", "jug", "pot"], actors=[f"u{n}" for n in range(99)])
    fill(server, events)
    define(server, "copy", **BOARD)
    report = hot.run("replay", "copy", "-", given=as_csv(events[:900]))
    assert "duplicates" in report
    assert "limited" in report
    for _ in range(2):
        hot.run("replay", "copy", "-", given=as_csv(events))
        assert persons(server, "copy") == persons(server, "shop")
        assert details(server, "copy") == details(server, "shop")

    first_step = events[-1][0] // HOUR - 7 * 24 + 1
    pairs = {
        event[2:4] for event in events if event[1] == "view" and event[0] // HOUR >= first_step
    }
    assert sum(row["people"]["week"] for row in top(server, "copy")) == len(pairs)


def test_a_backfill_counts_its_actors_among_people_and_top_shows_them(server, hot):
    define(server, "shop", **BOARD)
    server.call("HOT.TICK", "shop", NOON)
    views = [(8 * DAY, "old"), (DAY, "ann"), (DAY, "bob"), (HOUR, ""), (MINUTE, "ann")]
    log = as_csv((NOON - ago, "view", "mug", actor, "") for ago, actor in views)
    assert "people.week" in hot.run("replay", "shop", "-", "--backfill", given=log)
    assert hot.run("top", "shop", "--csv", "--by", "people.week").splitlines() == [
        "rank,item,score,play,rating,view,people.now,people.players,people.week",
        "1,mug,2,0,0,5,1,0,2",
    ]


def test_a_rebuild_brings_back_histograms_and_says_that_it_has_no_people(server, hot, tmp_path):
    database = ["--database", f"sqlite:{tmp_path / 'shop.db'}"]
    fill(server, drain=True)
    hot.run("sync", "shop", "--once", *database)
    had, nobody = details(server, "shop"), dict.fromkeys(PEOPLE, 0)
    server.call("DEL", "shop")
    define(server, "shop", **BOARD | {"drain": True})
    assert "the tables hold no people" in hot.run("rebuild", "shop", *database)
    assert details(server, "shop") == {
        item: (values, nobody, histograms) for item, (values, _, histograms) in had.items()
    }
