"""redis-hot export and import."""

import csv
import json
import random
import time

import pytest

from program import DAY, NOON, define, info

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
        "hour": {"kind": "sliding", "length": "1h", "step": "1m"},
        "fading": {"kind": "decay", "half_life": "1h"},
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
    rng, now = random.Random(seed), NOON if clock == "event" else int(time.time() * 1000)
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
    yield ["HOT.TOP", 99, "DETAILS", "WINDOW", "ever", "ALL"]
    for one in IDS:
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
        (exported / file).write_text((exported / file).read_text() + line)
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
