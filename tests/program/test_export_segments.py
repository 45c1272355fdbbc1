"""Boards with segments, as export, import and the other commands that move a board see them."""

import csv
import json
import sqlite3
import zlib
from contextlib import closing
from urllib.parse import unquote_to_bytes

import pytest

from program import HOUR, NOON, define, info, top, values
from segmented import ACTORS, BOARD, MINUTE, SEGMENTS, WINDOWS, fill, lists, unlike


def rows_of(file):
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


def test_an_import_has_every_list_and_its_toggles_remember_their_segments(server, hot, tmp_path):
    fill(server)
    expected = lists(server, "shop")
    filled = {(key[0], *key[-3:-1]) for key in expected}
    assert filled >= {(window, *segment) for window in WINDOWS for segment in SEGMENTS}
    hot.run("export", "shop", tmp_path)
    hot.run("import", "copy", tmp_path)
    assert info(server, "copy")["definition"] == info(server, "shop")["definition"]
    assert lists(server, "copy") == expected

    for key in ("shop", "copy"):
        server.call("HOT.TICK", key, NOON + HOUR)
    before = lists(server, "shop")
    assert lists(server, "copy") == before
    undone = unlike(server, lambda _: "shop", ACTORS[:20])
    assert unlike(server, lambda _: "copy", ACTORS[:20]) == undone
    assert lists(server, "copy") == lists(server, "shop") != before


def test_an_import_on_the_wall_clock_has_every_list(server, hot, tmp_path):
    now = NOON + 55 * MINUTE
    server.set_wall_clock(now)
    fill(server, now=now, clock="wall")
    hot.run("export", "shop", tmp_path)
    hot.run("import", "copy", tmp_path)
    # Decaying values must be read at one instant.
    for key in ("shop", "copy"):
        define(server, key, **BOARD)
    for key in ("shop", "copy"):
        server.call("HOT.TICK", key, info(server, "copy")["now"])
    assert lists(server, "copy") == lists(server, "shop")


def test_segments_outlast_any_change_of_shards(server, hot, tmp_path):
    fill(server)
    expected, source = lists(server, "shop"), "shop"
    for name, flags, shards in [
        ("four", ["--shards", "4"], 4),
        ("same", [], 4),
        ("three", ["--shards", "3"], 3),
        ("one", ["--no-shards"], 0),
    ]:
        hot.run("export", source, tmp_path / name)
        hot.run("import", name, tmp_path / name, *flags)
        keys = [f"{name}:{index}" for index in range(shards)] or [name]
        assert lists(server, *keys) == expected, name
        source = name
    unlike(server, lambda _: "shop", ACTORS[:20])
    unlike(server, lambda item: f"three:{zlib.crc32(item) % 3}", ACTORS[:20])
    assert lists(server, "three:0", "three:1", "three:2") == lists(server, "shop") != expected


def test_values_are_text_in_the_sheets_and_outlast_a_spreadsheet(server, hot, tmp_path):
    fill(server)
    hot.run("export", "shop", tmp_path)
    rows = rows_of(tmp_path / "segments.csv")
    named = {(row["segment"], row["segment_value"]) for row in rows}
    assert {tuple(map(unquote_to_bytes, pair)) for pair in named} == {
        (name.encode(), value) for name, value in SEGMENTS
    }
    assert {row["segment"] for row in rows_of(tmp_path / "seen.csv")} == {"", "device"}
    assert any(
        row["segments"].startswith("country=KR|") for row in rows_of(tmp_path / "states.csv")
    )
    for file in tmp_path.glob("*.csv"):
        rows = rows_of(file)
        for cell in (cell for row in rows for name, cell in row.items() if name != "value"):
            assert cell.isprintable()
            assert not any(part.startswith(tuple("=+-@ ")) for part in cell.split(";")), cell
        if rows:
            with file.open("w", newline="", encoding="utf-8-sig") as text:
                writer = csv.DictWriter(text, sorted(rows[0]), delimiter=";")
                writer.writeheader()
                writer.writerows(rows)
    hot.run("import", "copy", tmp_path)
    assert lists(server, "copy") == lists(server, "shop")


def test_a_board_without_segments_has_no_trace_of_them_in_its_export(server, hot, tmp_path):
    define(server, "plain", **BOARD | {"segments": []})
    server.call("HOT.LIKE", "plain", "mug", "ann", "AT", NOON)
    fill(server)
    hot.run("export", "shop", tmp_path)
    hot.run("export", "plain", tmp_path, "--force")
    assert json.loads((tmp_path / "exported.json").read_text())["format"] == 2
    assert not [file for file in tmp_path.iterdir() if "segment" in file.name + file.read_text()]
    states = "item,actor,signal,state,at\nmug,ann,like,1,2024-03-14T12:00:00Z\n"
    assert (tmp_path / "states.csv").read_text() == states


def test_a_file_of_the_user_with_the_name_of_the_sheet_is_kept(server, hot, tmp_path):
    define(server, "shop", **BOARD)
    define(server, "plain")
    (tmp_path / "segments.csv").write_text("mine")
    assert "has a segments.csv already" in hot.refuses("export", "shop", tmp_path)
    for _ in range(2):
        hot.run("export", "plain", tmp_path, "--force")
    assert (tmp_path / "segments.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("segments.csv", ",KR,", ",,", "segments.csv: line 2: the segment_value is empty"),
        ("segments.csv", ",country,", ",city,", "segments.csv: line 2: unknown segment"),
        ("segments.csv", ",KR,", f",{'x' * 513},", "segments.csv: line 2: "),
        ("segments.csv", "mug,country,KR,ever,,like,1\n", "", "cut short"),
        ("states.csv", "country=KR", "KR", "states.csv: line 2: a segment should be like"),
        ("states.csv", "country=KR", "city=KR", "states.csv: line 2: unknown segment"),
        ("states.csv", ",segments\n", ",other\n", "no column is named 'segments'"),
    ],
    ids=range(7),
)
def test_a_bad_sheet_leaves_no_board(server, hot, tmp_path, file, old, new, cause):
    define(server, "shop", **BOARD)
    server.call("HOT.LIKE", "shop", "mug", "ann", "AT", NOON, "IN", "country", "KR")
    hot.run("export", "shop", tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert cause in hot.refuses("import", "copy", tmp_path)
    assert server.call("EXISTS", "copy") == 0


def test_a_backup_has_the_segments_and_the_doctor_finds_no_fault(server, hot, tmp_path):
    fill(server)
    hot.run("backup", "shop", tmp_path / "backup")
    hot.run("restore", "copy", tmp_path / "backup")
    assert server.call("DEBUG", "DIGEST-VALUE", "copy") == server.call(
        "DEBUG", "DIGEST-VALUE", "shop"
    )
    before = lists(server, "shop")
    assert lists(server, "copy") == before
    unlike(server, lambda _: "shop", ACTORS[:20])
    unlike(server, lambda _: "copy", ACTORS[:20])
    assert lists(server, "copy") == lists(server, "shop") != before
    assert hot.run("doctor").endswith("Checked 2 boards.\nNo problems.\n")


def test_define_says_what_dropping_a_segment_loses(server, hot):
    fill(server)
    fewer = json.dumps(BOARD | {"segments": ["device"]})
    assert "discards all of segment 'country'" in hot.refuses("define", "shop", "-", given=fewer)
    assert top(server, "shop", "IN", "country", "KR")


def test_the_tables_count_each_event_once_and_a_rebuild_fills_no_segment(server, hot, tmp_path):
    database = ["--database", f"sqlite:{tmp_path / 'shop.db'}"]
    korea, board = ["IN", "country", "KR"], BOARD | {"drain": True}
    define(server, "shop", **board)
    for actor in ("ann", "bob"):
        for command in ("HOT.VIEW", "HOT.LIKE"):
            server.call(command, "shop", "mug", actor, "AT", NOON, *korea, "IN", "device", "tv")
    server.call("HOT.IMPORT", "shop", "ever", "view", "mug", 50, *korea)
    hot.run("sync", "shop", "--once", *database)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as tables:
        [(views,)] = tables.execute("SELECT total FROM hot_counts WHERE signal = 'view'")
    assert float(views) == 2
    had = values(server, "shop")

    server.call("DEL", "shop")
    define(server, "shop", **board)
    assert "the tables hold no segments" in hot.run("rebuild", "shop", *database)
    assert values(server, "shop") == had
    assert values(server, "shop", *korea) == {}
    server.call("HOT.LIKE", "shop", "mug", "eve", "AT", NOON, *korea)
    assert server.call("HOT.UNLIKE", "shop", "mug", "ann", "AT", NOON, *korea) == 1
    assert values(server, "shop", *korea)["mug"]["like"] == 1
