"""Boards with expire_items, whose primary deletes items while the program works."""

import json
import sqlite3
from contextlib import closing

import pytest

from program import DAY, HOUR, NOON, as_csv, define, info, top, values
from redis_servers import wait_until

BOARD = {
    "clock": "event",
    "signals": {"view": {"kind": "count", "dedup": "day"}, "like": {"kind": "toggle"}},
    "windows": {"ever": {"kind": "total"}},
    "people": {"week": {"of": "view", "length": "7d", "step": "1h"}},
}
EXPIRING = BOARD | {"expire_items": "1d"}
DUE = [f"due{number}" for number in range(3_000)]
SETTINGS = {
    "tagged": ["TAGS", 1, "cups"],
    "described": ["DATA", "{}"],
    "versioned": ["VERSION", 7],
    "fed": ["VERSION", 7, "FEED", "stock"],
    "begun": ["FROM", NOON - DAY],
    "open": ["UNTIL", NOON + 2 * DAY],
    "ended": ["UNTIL", NOON - HOUR],
    "bare": ["AVAILABLE", 1],
}
VISIBLE = set(SETTINGS) - {"ended", "bare"}


def fill(server, definition, due=()):
    define(server, "shop", **definition)
    pipeline = server.client().pipeline(transaction=False)
    for item, settings in (SETTINGS | {item: ["UNTIL", NOON - DAY] for item in due}).items():
        pipeline.execute_command("HOT.SET", "shop", item, *settings)
        for command in ("HOT.VIEW", "HOT.LIKE"):
            pipeline.execute_command(command, "shop", item, "ann", "AT", NOON)
    pipeline.execute()


def listed(server, *keys):
    rows = (row for key in keys for row in top(server, key, "ALL", "INVISIBLE"))
    return {row["item"]: (row["visible"], row["values"], row["people"]) for row in rows}


def wait_for_items(server, keys, items):
    whole = {item: (item in VISIBLE, {"like": 1, "view": 1}, {"week": 1}) for item in items}
    wait_until(lambda: listed(server, *keys) == whole, "only the items that are not due")


@pytest.mark.parametrize(
    ("flags", "keys"), [([], ["copy"]), (["--shards", "2"], ["copy:0", "copy:1"])]
)
def test_an_import_brings_back_nothing_of_an_item_that_is_due(server, hot, tmp_path, flags, keys):
    fill(server, BOARD, DUE)
    hot.run("export", "shop", tmp_path)
    (tmp_path / "definition.json").write_text(json.dumps(EXPIRING))
    hot.run("import", "copy", tmp_path, *flags)
    wait_for_items(server, keys, SETTINGS)
    for key in keys:
        assert info(server, key)["definition"]["expire_items"] == "1d"
        server.call("HOT.TICK", key, NOON + DAY)
    wait_for_items(server, keys, set(SETTINGS) - {"ended"})


@pytest.mark.parametrize(("save", "load"), [("export", "import"), ("backup", "restore")])
def test_a_copy_shows_the_same_items_and_goes_on_expiring(server, hot, tmp_path, save, load):
    fill(server, EXPIRING)
    hot.run(save, "shop", tmp_path / "saved")
    hot.run(load, "copy", tmp_path / "saved")
    assert listed(server, "copy") == listed(server, "shop")
    assert set(values(server, "copy")) == VISIBLE
    server.call("HOT.TICK", "copy", NOON + DAY)
    wait_for_items(server, ["copy"], set(SETTINGS) - {"ended"})


def test_a_restore_deletes_the_items_that_were_due_in_the_backup(server, hot, tmp_path):
    fill(server, BOARD, DUE)
    # A paused primary deletes nothing, and the pause begins before the board has had its turn.
    together = server.client().pipeline()
    together.execute_command("HOT.DEFINE", "shop", json.dumps(EXPIRING))
    together.execute_command("CLIENT", "PAUSE", 60_000, "WRITE").execute()
    hot.run("backup", "shop", tmp_path / "backup")
    assert len(listed(server, "shop")) == len(DUE) + len(SETTINGS)
    server.call("CLIENT", "UNPAUSE")
    hot.run("restore", "copy", tmp_path / "backup")
    wait_for_items(server, ["copy"], SETTINGS)


def test_a_replay_shows_the_items_that_have_no_settings_yet(server, hot):
    define(server, "shop", **EXPIRING)
    report = hot.run("replay", "shop", "-", given=as_csv([(NOON, "view", "mug", "ann", "")]))
    table = [line.split() for line in report.split("'ever':\n")[1].splitlines()[:2]]
    assert dict(zip(*table, strict=True)).items() >= {("item", "mug"), ("visible", "0")}
    assert top(server, "shop") == []


def test_the_tables_keep_expired_items_and_a_rebuild_needs_the_settings_again(
    server, hot, tmp_path
):
    database = ["--database", f"sqlite:{tmp_path / 'shop.db'}"]
    board = EXPIRING | {"drain": True, "people": {}}
    fill(server, board)
    server.call("HOT.TICK", "shop", NOON + DAY)
    wait_until(lambda: "ended" not in values(server, "shop", "INVISIBLE"), "the item to expire")
    had = values(server, "shop", "INVISIBLE")
    hot.run("sync", "shop", "--once", *database)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as tables:
        items = tables.execute("SELECT count(DISTINCT item) FROM hot_counts").fetchall()
    assert items == [(len(SETTINGS),)]

    server.call("DEL", "shop")
    define(server, "shop", **board)
    server.call("HOT.TICK", "shop", NOON + DAY)
    assert "until HOT.SET gives it its settings again" in hot.run("rebuild", "shop", *database)
    assert (values(server, "shop"), set(values(server, "shop", "INVISIBLE"))) == ({}, set(SETTINGS))
    for item, settings in SETTINGS.items():
        server.call("HOT.SET", "shop", item, *settings)
    wait_until(lambda: values(server, "shop", "INVISIBLE") == had, "the item to expire again")
    assert set(values(server, "shop")) == VISIBLE


def test_the_doctor_says_when_most_items_have_ended(server, hot):
    fill(server, BOARD, [f"ended{number}" for number in range(10_000)])
    warning = "Board 'shop': Over half of the items are past their UNTIL"
    assert warning in hot.refuses("doctor")
    hot.run("define", "shop", "-", given=json.dumps(EXPIRING))
    assert hot.run("doctor").endswith("No problems.\n")
