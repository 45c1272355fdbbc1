"""The tables of the workers of releases 1.0.0 and 2.0.0, with the boards that those left."""

from decimal import Decimal
from pathlib import Path

import pytest

from boards import define
from databases import only_on

pytestmark = only_on("postgresql")
RELEASED = Path(__file__).parent / "released"


@pytest.fixture(params=["1.0.0", "2.0.0"])
def record_batch(request, database):
    """Makes that release's tables, and gives a function that records a batch as its worker did."""
    database.query((RELEASED / f"schema-{request.param}.sql").read_text())

    def record(board, batch):
        if request.param == "1.0.0":
            database.query("INSERT INTO hot_batches VALUES (%s, %s)", board, batch)
        else:
            database.query("INSERT INTO hot_batches VALUES (%s, %s, 7)", board, batch)
            database.query("INSERT INTO hot_applied VALUES (%s, %s, 'digest')", board, batch)

    return record


@pytest.mark.parametrize("stopped", ["before its commit", "before HOT.ACK", "after HOT.ACK"])
def test_no_count_changes_and_toggles_are_recounted(hot, server, database, record_batch, stopped):
    define(server.client(), "shop")
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 5)
    batch = server.call("HOT.DRAIN", "shop")[1]
    is_committed = stopped != "before its commit"
    record_batch("shop", batch if is_committed else batch - 1)
    if stopped == "after HOT.ACK":
        server.call("HOT.ACK", "shop", batch)
    for signal, item, total in [
        ("view", b"mug", 105 if is_committed else 100),
        ("sale", b"\xff", Decimal("19.90")),
        ("like", b"mug", 3),
        ("like", b"pan", -1),
    ]:
        database.query("INSERT INTO hot_counts VALUES ('shop', %s, %s, %s)", signal, item, total)
    states = {("like", b"mug", b"ann"): None, ("like", b"cup", b"ann"): None}
    states["rating", b"mug", b"ann"] = 4.5
    for key, rating in states.items():
        database.query("INSERT INTO hot_states VALUES ('shop', %s, %s, %s, %s)", *key, rating)
    server.call("HOT.ADD", "shop", "view", "pan", "", "VALUE", 2, "IMPORT")

    hot.sync("shop")
    totals = {("view", b"mug"): 105, ("view", b"pan"): 2, ("sale", b"\xff"): Decimal("19.90")}
    totals |= {("like", b"mug"): 1, ("like", b"cup"): 1}
    assert database.contents("shop") == (totals, states)
    # Both workers read this table before each batch, and exit without it.
    assert database.query("SELECT to_regclass('hot_batches')") == [(None,)]


def test_what_they_applied_is_not_applied_again_after_a_crash(hot, server, database, record_batch):
    define(server.client(), "shop")
    server.call("HOT.ADD", "shop", "view", "mug", "", "VALUE", 100)
    server.call("SAVE")
    batch = server.call("HOT.DRAIN", "shop")[1]
    record_batch("shop", batch)
    database.query("INSERT INTO hot_counts VALUES ('shop', 'view', 'mug', 100)")
    server.call("HOT.ACK", "shop", batch)
    for _ in range(2):
        hot.sync("shop")
        assert database.counts("shop") == {("view", b"mug"): (100, 0)}
        server.stop()
        server.start()


def test_a_lost_board_is_rebuilt_straight_from_their_tables(hot, server, database, record_batch):
    record_batch("shop", 1_700_000_000_000)
    database.query("INSERT INTO hot_counts VALUES ('shop', 'view', 'mug', 100)")
    define(server.client(), "shop")
    hot.run("rebuild", "shop")
    assert server.call("HOT.TOP", "shop", 1) == ["mug"]
    hot.sync("shop")
    assert database.counts("shop") == {("view", b"mug"): (100, 0)}
