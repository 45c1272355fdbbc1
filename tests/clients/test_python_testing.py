"""The server that the Python client gives to its users' tests."""

from datetime import UTC, datetime, timedelta

import pytest
import redis

from redis_hot import Board
from redis_hot.testing import HotServer


def test_the_clock_moves_past_a_midnight_after_a_day_of_25_hours():
    with HotServer() as server:
        server.set_time(datetime(2024, 10, 26, 23, 10, tzinfo=UTC))
        shop = Board(server.client, "shop")
        windows = {"today": {"kind": "calendar", "period": "day", "keep": 2}}
        shop.define({"timezone": "Europe/Lisbon", "windows": windows})
        shop.view("kettle", "ann")
        server.advance(timedelta(hours=24))
        assert shop.top(5) == ["kettle"]
        server.advance_past_midnight("Europe/Lisbon")
        assert (shop.top(5), shop.top(5, ago=1)) == ([], ["kettle"])
        assert server.now().isoformat().startswith("2024-10-28T00:0")
    with pytest.raises(redis.ConnectionError):
        server.client.ping()


def test_it_says_why_a_server_did_not_start(monkeypatch):
    with pytest.raises(RuntimeError, match=r"(?s)serve failed: .*no-such-option"):
        HotServer("--no-such-option", "1")
    monkeypatch.setenv("HOT_PROGRAM", "/nowhere/redis-hot")
    with pytest.raises(RuntimeError, match=r"can't run /nowhere/redis-hot.*HOT_PROGRAM"):
        HotServer()
