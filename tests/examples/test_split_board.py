"""A board split over a real cluster gives the lists of a single board."""

import json
import random
from itertools import pairwise

import pytest

from split_board import SplitBoard

# On the event clock no day can end during the test.
DEFINITION = json.dumps(
    {
        "clock": "event",
        "windows": {"today": {"kind": "calendar", "period": "day"}, "ever": {"kind": "total"}},
        "default_window": "today",
    }
)
NOON = 1_750_075_200_000
DAY = 86_400_000
ITEMS = [b"%d" % number for number in range(300)] + [b"\xff", b"\0", b"Z", b"a", "é".encode()]


class Pair:
    """A split board and a single one, given the same events."""

    def __init__(self, cluster):
        self.client = cluster.client()
        self.split = SplitBoard(self.client, "split", shards=8)
        self._random = random.Random(8)
        self.on_both("HOT.DEFINE", DEFINITION)
        self.on_both("HOT.TICK", NOON)
        for item in ITEMS[::3]:
            self.send("HOT.SET", item, "TAGS", 1, "sale")

    def on_both(self, command, *arguments):
        single = self.client.execute_command(command, "single", *arguments)
        return single, self.split.on_every_shard(command, *arguments)

    def send(self, command, item, *arguments):
        single, split = (
            self.client.execute_command(command, key, item, *arguments)
            for key in ("single", self.split.key(item))
        )
        assert split == single

    def send_events(self, count):
        choice = self._random.choice
        for _ in range(count):
            command = choice(["HOT.VIEW", "HOT.VIEW", "HOT.LIKE", "HOT.UNLIKE"])
            self.send(command, choice(ITEMS), f"user:{choice(range(6))}")

    def single_top(self, count, *options):
        flat = self.client.execute_command("HOT.TOP", "single", count, *options, "WITHSCORES")
        return list(zip(flat[::2], map(float, flat[1::2]), strict=True))

    def assert_same_lists(self):
        whole = self.single_top(1000)
        ties_across_shards = [
            rank
            for rank, (above, below) in enumerate(pairwise(whole), start=1)
            if above[1] == below[1] and self.split.key(above[0]) != self.split.key(below[0])
        ]
        assert len(ties_across_shards) > 20
        # The last of these counts cuts the list in the middle of a tie.
        for count in (0, 1, 10, 1000, ties_across_shards[10]):
            for options in [(), ("WINDOW", "ever"), ("AGO", 1), ("TAG", "sale")]:
                assert self.split.top(count, *options) == self.single_top(count, *options)
        assert self.split.top(10, offset=25) == whole[25:35]
        item, score = whole[24]
        assert self.split.top(10, "AFTER", score, item) == whole[25:35]
        single, shards = self.on_both("HOT.CARD")
        assert sum(shards) == single


def test_merged_lists_equal_a_single_boards_through_a_resharding(cluster):
    pair = Pair(cluster)
    assert len({pair.client.get_node_from_key(key).name for key in pair.split.keys}) == 3
    pair.send_events(1000)
    pair.on_both("HOT.TICK", NOON + DAY)
    pair.send_events(1000)
    pair.send("HOT.HIDE", pair.split.top(1)[0][0])
    single, shards = pair.on_both("HOT.FORGET", "user:1")
    assert sum(shards) == single > 0

    def write_and_compare():
        pair.send_events(100)
        pair.assert_same_lists()

    write_and_compare()
    for key in pair.split.keys[:4]:
        cluster.move_slot(key, write_and_compare)
    errors = {name for node in cluster.nodes for name in node.call("INFO", "errorstats")}
    assert {"errorstat_ASK", "errorstat_MOVED"} <= errors


def test_an_items_shard_never_changes(client):
    board = SplitBoard(client, "split", shards=8)
    # 0xCBF43926 is the published CRC-32 of these digits.
    assert board.key("123456789") == board.key(b"123456789") == f"split:{0xCBF43926 % 8}"
    assert board.key("é") == board.key("é".encode())


def test_bad_numbers_are_refused(client):
    with pytest.raises(ValueError, match="at least one shard"):
        SplitBoard(client, "split", shards=0)
    with pytest.raises(ValueError, match="negative"):
        SplitBoard(client, "split", shards=2).top(5, offset=-1)
