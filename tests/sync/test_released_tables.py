"""The tables that each release's `redis-hot sync` wrote. test_takeover.py has the earlier ones."""

import pytest

from boards import contents, info
from released_files import FIXTURES, assert_replies, start_at_its_time

pytestmark = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)


@pytest.fixture
def server(start_server, clock, fixture):
    """Its board `world` still has all the queued rows that the tables have applied."""
    return start_at_its_time(start_server, clock, fixture, with_boards=True)


@pytest.fixture(autouse=True)
def tables(database, fixture):
    database.run_script((fixture / "tables" / database.schema_file).read_text())


def without_expired(contents):
    """The tables keep the rows of an item that the board has deleted."""
    totals, states = contents
    return {key: total for key, total in totals.items() if key[1] != b"gig"}, states


def test_sync_continues_from_their_cursor(hot, server, client, database):
    assert info(client, "world")["pending"] > 0
    server.call("HOT.ADD", "world", "sale", "song", "", "VALUE", "0.01")
    server.call("HOT.ADD", "world", "sale", "film", "", "VALUE", "70.07", "IMPORT")
    server.call("HOT.IMPORT", "world", "ever", "play", "film", 25)
    server.call("HOT.UNLIKE", "world", "song", "ann")
    hot.sync("world")
    assert without_expired(database.contents("world")) == contents(client, "world")


def test_a_lost_board_is_rebuilt_from_them(hot, server, client, fixture):
    original = contents(client, "world")
    server.call("DEL", "world")
    server.call("HOT.DEFINE", "world", (fixture / "exports/world/definition.json").read_text())
    hot.run("rebuild", "world")
    assert_replies(server, fixture / "tables")
    assert without_expired(contents(client, "world")) == original
