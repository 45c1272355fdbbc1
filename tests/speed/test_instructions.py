"""Guards speed without a clock: callgrind counts the server's instructions for each command.

Each count is divided by that of a stock command in the same run. That is steady to about 1% on a
busy machine. It does not see cache misses; scripts/bench does.
"""

import random
import re
import uuid

import pytest

from redis_servers import REDIS_8

# Our command's instructions over the stock command's, on Redis 8.8 and x86-64.
RECORDED = {"view": 1.03, "top ten": 1.03}
CLEAR_RISE = 1.05
# After such a gain the recorded ratio would let a later rise through, so it must be lowered.
CLEAR_FALL = 0.90

NOON = 1_894_708_800_000
VIEWS, READS = 30_000, 5_000


def traffic():
    """Items by Zipf's law and UUIDs as actors. One view in five repeats a recent one."""
    dice, population, views = random.Random(1), VIEWS // 10, []
    actors = [str(uuid.UUID(int=dice.getrandbits(128))) for _ in range(population)]
    items = dice.sample(range(10**7, 10**8), population)
    weights = [1 / rank for rank in range(1, population + 1)]
    for item in dice.choices(items, weights, k=VIEWS):
        repeats = views and dice.random() < 0.2
        views.append(dice.choice(views[-1000:]) if repeats else (item, dice.choice(actors)))
    return views


class Counter:
    """A server under callgrind, which writes a file of counts at each ECHO."""

    def __init__(self, start_server, clock, directory):
        # A running clock would move with the machine's load, and each move costs instructions.
        clock.stop_at(NOON)
        self.directory = directory
        callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={directory}/counts"]
        self.client = start_server(
            *("--hz", "1", "--jemalloc-bg-thread", "no"),
            program=[*callgrind, "--dump-before=echoCommand", REDIS_8],
            environment=clock.environment,
        ).client()
        # The timer would shrink the reply buffer at some moment, and replies would then cost more.
        self.client.execute_command("DEBUG", "REPLYBUFFER", "RESIZING", 0)

    def count(self, commands):
        """The instructions for each of the commands, and their replies."""
        self.client.echo("start")
        replies = []
        for start in range(0, len(commands), 100):
            pipeline = self.client.pipeline(transaction=False)
            for command in commands[start : start + 100]:
                pipeline.execute_command(*command)
            replies += pipeline.execute()
        self.client.echo("end")
        latest = max(self.directory.glob("counts.*"), key=lambda file: int(file.suffix[1:]))
        [total] = re.findall(r"^totals: (\d+)", latest.read_text(), re.MULTILINE)
        return int(total) / len(commands), replies


def test_a_view_and_a_top_ten_cost_what_they_did(start_server, clock, tmp_path):
    counter, views = Counter(start_server, clock, tmp_path), traffic()
    view, counted = counter.count([("HOT.VIEW", "board", *view) for view in views])
    assert sum(counted) == len(set(views))
    counter.count([("HOT.TOP", "board", 10)])
    top, lists = counter.count([("HOT.TOP", "board", 10)] * READS)

    # With two keys, a collision of their hashes would make some runs dearer than others.
    counter.client.delete("board")
    zincrby, _ = counter.count([("ZINCRBY", "stock", 1, item) for item, _ in views])
    zrevrange, stock_lists = counter.count([("ZREVRANGE", "stock", 0, 9)] * READS)
    assert len(lists[-1]) == len(stock_lists[-1]) == 10

    complaints = []
    for name, ours, stock in [("view", view, zincrby), ("top ten", top, zrevrange)]:
        ratio, recorded = ours / stock, RECORDED[name]
        print(f"{name}: {ours:.0f} / {stock:.0f} instructions = {ratio:.3f}, recorded {recorded}")
        if ratio > recorded * CLEAR_RISE:
            complaints.append(f"a {name} costs {ratio / recorded - 1:.0%} more than it did")
        elif ratio < recorded * CLEAR_FALL:
            complaints.append(f"a {name} has become cheaper: record {ratio:.2f}")
    if complaints:
        pytest.fail("; ".join(complaints))
