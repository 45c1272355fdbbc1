"""redis-hot export and import."""

import csv
import json
import random
import shutil
import zlib

import pytest

from program import DAY, HOUR, NOON, Program, as_csv, define, info, top
from redis_servers import ROOT

IDS = [b"mug", b"=1+1", b"-2", b"@a;+b", b"\xff\x00", b" pad ", b'a,"b"\r\n', b"%41", b"a|b"]
IDS += ["東京".encode(), b"item", b"actor", b"{x}"]


def board(clock, **changes):
    signals = {
        "view": {"kind": "count", "dedup": "day"},
        "-sale": {"kind": "count", "dedup": "none", "decimals": 2, "floor": False},
        "up": {"kind": "toggle", "actors": True},
        "down": {"kind": "toggle", "weight": -1},
        "rating": {"kind": "rating", "actors": True},
    }
    windows = {
        "day": {"kind": "calendar", "period": "day", "keep": 5},
        "month": {"kind": "calendar", "period": "month"}
        | ({"score": "view * .price"} if changes else {}),
        "ever": {"kind": "total"},
        "recent": {"kind": "sliding", "length": "3d", "step": "1d"},
        "fading": {"kind": "decay", "half_life": "7h"},
        "rising": {"kind": "rising", "length": "1d", "baseline": "20d", "step": "1d"},
    }
    return {
        "clock": clock,
        "timezone": "Asia/Seoul",
        "lateness": "9d",
        "drain": True,
        "signals": {name: rules | changes.get(name, {}) for name, rules in signals.items()},
        "windows": windows,
        "default_window": "day",
        "fields": {"price": "number"} if changes else {},
    }


def fill(server, clock, seed):
    rng, now = random.Random(seed), NOON
    if clock == "wall":
        server.set_wall_clock(now)

    define(server, "shop", **board(clock))
    for _ in range(1500):
        item, actor, at = rng.choice(IDS), rng.choice(IDS), ["AT", now - rng.randrange(8 * DAY)]
        data = rng.choice(["-5", '"=x"', '{"price": 1.50, "a": "%41"}', '{"price":\n"none"}'])
        [name, *arguments] = rng.choice(
            [
                ["ADD", rng.choice(["view", "up", "down"]), item, actor, *at],
                ["ADD", "-sale", item, "", "VALUE", f"{rng.randrange(-999, 999, 2) / 100}", *at],
                ["ADD", "view", item, "", "VALUE", rng.randrange(99), "IMPORT"],
                ["ADD", "up", item, actor, "IMPORT"],
                ["RATE", item, actor, rng.choice([1, 3.125, 5]), *at],
                ["UNDO", rng.choice(["up", "down", "rating"]), item, actor, *at],
                ["SET", item, "TAGS", 2, *rng.sample(IDS, 2), "DATA", data],
                ["SET", item, "AVAILABLE", int(rng.random() < 0.8), "FROM", at[1]],
                ["SET", item, "UNTIL", now + DAY, "VERSION", rng.randrange(2**62), "FEED", "-f"],
                ["SET", item, "TAGS", 0, "VERSION", rng.randrange(2**62)],
                [rng.choice(["HIDE", "SHOW", "SHOW"]), item],
            ]
        )
        server.call(f"HOT.{name}", "shop", *arguments)
    server.call("HOT.ADD", "shop", "view", "spent", "", "VALUE", 2, "IMPORT")
    server.call("HOT.ADD", "shop", "view", "spent", "", "VALUE", -2, "BACKFILL")
    server.call("HOT.BLOCK", "shop", *IDS[2:])
    # Rules that some of what is stored no longer meets.
    vote = {"group": "vote"}
    define(server, "shop", **board(clock, up=vote, down=vote, rating={"max": 4}))


def reads():
    for window, periods in {"day": 6, "month": 2}.items():
        for ago in range(periods):
            yield ["HOT.TOP", 99, "DETAILS", "ALL", "WINDOW", window, "AGO", ago]
    yield ["HOT.TOP", 99, "DETAILS", "WINDOW", "ever", "FILTER", ".price > 1"]
    for window in ("ever", "recent", "rising"):
        yield ["HOT.TOP", 99, "DETAILS", "WINDOW", window, "ALL"]
    yield ["HOT.TOP", 99, "DETAILS", "WINDOW", "fading"]
    for one in IDS:
        yield ["HOT.HISTORY", one, "WINDOW", "recent"]
        yield ["HOT.EXPLAIN", one, "WINDOW", "ever", "FOR", "nobody"]
        yield ["HOT.ACTORS", "up", one, 99]
        yield ["HOT.ACTORS", "rating", one, 99]
        yield ["HOT.ITEMS", "down", one, 99]
        yield ["HOT.UNBLOCK", one]


@pytest.mark.parametrize(("clock", "seed"), [("event", 1), ("event", 2), ("wall", 3)])
def test_an_import_gives_the_same_board(server, hot, tmp_path, clock, seed):
    fill(server, clock, seed)
    assert hot.run("export", "shop", tmp_path / "out").startswith("Wrote 14 items, ")
    assert hot.run("import", "copy", tmp_path / "out").startswith("Made 'copy', with 14 items")
    assert info(server, "copy")["definition"] == info(server, "shop")["definition"]
    assert info(server, "copy")["pending"] == 0
    client = server.client()
    if clock == "wall":
        # Decaying values must be read at one instant.
        for key in ("shop", "copy"):
            stopped = info(server, key)["definition"] | {"clock": "event"}
            server.call("HOT.DEFINE", key, json.dumps(stopped))
        for key in ("shop", "copy"):
            server.call("HOT.TICK", key, info(server, "copy")["now"])
    assert all(top(server, "copy", "WINDOW", window) for window in ("recent", "fading", "rising"))
    for name, *arguments in reads():
        pair = client.pipeline()
        for key in ("shop", "copy"):
            pair.execute_command(name, key, *arguments)
        original, copy = pair.execute()
        assert copy == original, [name, *arguments]

    for file in (tmp_path / "out").glob("*.csv"):
        with file.open(newline="") as text:
            for row in csv.DictReader(text):
                cells = [cell for name, cell in row.items() if name != "value"]
                assert not any(cell.startswith(tuple("=+-@\t\r ")) for cell in cells), row


TIMED = {
    "clock": "event",
    "lateness": "9d",
    "signals": {"sale": {"kind": "count", "dedup": "none"}, "like": {"kind": "toggle"}},
    "windows": {
        "ever": {"kind": "total"},
        "recent": {"kind": "sliding", "length": "2h", "step": "10m"},
        "fading": {"kind": "decay", "half_life": "50m"},
        "rising": {"kind": "rising", "length": "1h", "baseline": "6h", "step": "1h"},
    },
    "default_window": "ever",
}


def timed_log():
    """Its first event is long before the others, so the rising window has seen an empty stretch."""
    rng = random.Random(1)
    times = [NOON - DAY, *(NOON - rng.randrange(3 * HOUR) for _ in range(300))]
    return as_csv(
        [time, rng.choice(["sale", "like"]), f"i{rng.randrange(40)}", f"u{time % 7}"]
        for time in times
    )


def test_an_import_into_other_shards_keeps_the_lists_the_blocks_and_the_receipts(cluster, tmp_path):
    hot, client = Program(cluster.url), cluster.client()

    def call(name, key, *arguments):
        return client.execute_command(
            name, key, *arguments, target_nodes=client.get_node_from_key(key)
        )

    def lists(*keys):
        rows = [
            (window, row)
            for key in keys
            for window in TIMED["windows"]
            for row in json.loads(call("HOT.TOP", key, 99, "JSON", "WINDOW", window))
        ]
        return {(window, row["item"]): row["score"] for window, row in rows}

    call("HOT.DEFINE", "shop", json.dumps(TIMED))
    hot.run("replay", "shop", given=timed_log())
    call("HOT.BLOCK", "shop", "troll")
    expected, source = lists("shop"), "shop"
    assert {window for window, _ in expected} == TIMED["windows"].keys()
    for name, flags, shards in [
        ("four", ["--shards", "4"], 4),
        ("same", [], 4),
        ("three", ["--shards", "3"], 3),
        ("one", ["--no-shards"], 0),
    ]:
        assert " and 1 block " in hot.run("export", source, tmp_path / name)
        hot.run("import", name, tmp_path / name, *flags)
        keys = [f"{name}:{index}" for index in range(shards)] or [name]
        assert lists(*keys) == expected
        for index, key in enumerate(keys):
            assert all(zlib.crc32(item.encode()) % len(keys) == index for _, item in lists(key))
            assert call("HOT.BLOCK", key, "troll") == 0
        source = name
    assert " 301  sent before" in hot.run("replay", "one", given=timed_log())
    assert "'four:0' already" in hot.refuses("import", "four", tmp_path / "one")
    assert "split board 'four' already" in hot.refuses("import", "four", tmp_path / "four")


def test_an_export_of_release_2_0_0_imports_and_says_what_it_lacks(server, hot, tmp_path):
    fixture = ROOT / "tests/program/export-of-2.0.0"
    output = hot.run("import", "shop", fixture)
    assert "The window 'recent' is empty" in output
    assert "The window 'rising' is empty" in output
    for window, expected in json.loads((fixture / "lists.json").read_text()).items():
        assert top(server, "shop", "WINDOW", window) == expected
    shutil.copytree(fixture, tmp_path / "cut")
    (tmp_path / "cut/imports.csv").write_text((fixture / "imports.csv").read_text()[:-3])
    assert "cut short" in hot.refuses("import", "cut", tmp_path / "cut")


@pytest.fixture
def exported(server, hot, tmp_path):
    define(server, "shop", **board("event"))
    server.call("HOT.ADD", "shop", "-sale", "mug", "", "VALUE", "19.90")
    server.call("HOT.RATE", "shop", "mug", "ann", 4.5)
    hot.run("export", "shop", tmp_path / "out")
    return tmp_path / "out"


def test_files_that_a_spreadsheet_has_saved_import_too(server, hot, exported):
    for file in exported.glob("*.csv"):
        text = file.read_text().replace(",", ";").replace(".", ",")
        file.write_text("\ufeff" + text, newline="\r\n")
    hot.run("import", "copy", exported)
    item = json.loads(server.call("HOT.GET", "copy", "mug", "JSON"))
    assert (item["values"]["-sale"], item["means"]) == (19.9, {"rating": 4.5})


def test_flags_settle_a_sheet_that_was_saved_again_and_leave_the_others(server, hot, tmp_path):
    define(server, "shop", **board("event"))
    server.call("HOT.RATE", "shop", "Café", "ann", 3.125)
    hot.run("export", "shop", tmp_path)
    sheet = "item;signal;value\nCafé;view;1.200\ncup;view;950\n"
    (tmp_path / "imports.csv").write_text(sheet, encoding="windows-1252")
    command = ["import", "copy", tmp_path]
    for flags in (["--encoding", "windows-1252"], ["--decimal", "comma"]):
        error = hot.refuses(*command)
        assert "imports.csv: line 2: " in error
        assert " ".join(flags) in error
        assert server.call("EXISTS", "copy") == 0
        command += flags
    hot.run(*command)
    rows = map(json.loads, server.call("HOT.EXPORT", "copy", 0)[1])
    imported = {row["item"]: row["imported"] for row in rows if row["type"] == "item"}
    assert imported == {"Café": {"view": 1200}, "cup": {"view": 950}}
    assert json.loads(server.call("HOT.GET", "copy", "Café", "JSON"))["means"] == {"rating": 3.125}


def test_a_sheet_that_is_cut_anywhere_is_refused(server, hot, tmp_path):
    define(server, "shop", clock="event", windows={"ever": {"kind": "total"}})
    for item in ("jug", "mug"):
        server.call("HOT.ADD", "shop", "view", item, "", "VALUE", 1250, "IMPORT")
    hot.run("export", "shop", tmp_path)
    whole = (tmp_path / "values.csv").read_text()
    for length in range(len(whole) - 1):
        (tmp_path / "values.csv").write_text(whole[:length])
        assert "values.csv: " in hot.refuses("import", "copy", tmp_path)
    assert "cut short" in hot.refuses("import", "copy", tmp_path)
    assert server.call("EXISTS", "copy") == 0
    (tmp_path / "values.csv").write_text(whole.rstrip())
    hot.run("import", "copy", tmp_path)
    assert top(server, "copy") == top(server, "shop")


@pytest.mark.parametrize(
    ("file", "line", "cause"),
    [
        ("states.csv", "mug,bob,rating,good,", "states.csv: line 3: the value 'good'"),
        ("items.csv", "jug,,{broken,1,0,,,,", "items.csv: line 3: "),
        ("imports.csv", "mug,nothing,1\n" + "mug,view,1\n" * 5000, "imports.csv: line 2: unknown"),
        ("exported.json", None, "not a finished export"),
        ("blocks.csv", None, "blocks.csv: No such file"),
    ],
    ids=range(5),
)
def test_a_bad_export_leaves_no_board(server, hot, exported, file, line, cause):
    if line:
        (exported / file).write_text((exported / file).read_text() + line + "\n")
    else:
        (exported / file).unlink()
    assert cause in hot.refuses("import", "copy", exported)
    assert server.call("EXISTS", "copy") == 0


def test_neither_writes_over_anything_unasked(hot, exported):
    assert "there is a board 'shop' already" in hot.refuses("import", "shop", exported)
    assert "--force" in hot.refuses("export", "shop", exported)
    hot.run("export", "shop", exported, "--force")
    assert "there is no board" in hot.refuses("export", "shpo", exported / "new")
    assert not (exported / "new").exists()
