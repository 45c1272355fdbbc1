"""A board with every kind of signal, random writes to it, and what it holds."""

import json
from decimal import Decimal

from redis_servers import wait_until

SIGNALS = {
    "view": {"kind": "count", "dedup": "none"},
    "sale": {"kind": "count", "dedup": "none", "decimals": 2},
    "like": {"kind": "toggle", "group": "vote"},
    "dislike": {"kind": "toggle", "group": "vote"},
    "rating": {"kind": "rating", "min": 0, "max": 5},
}
DEFINITION = {
    "drain": True,
    "journal": "1h",
    "signals": SIGNALS,
    "windows": {"ever": {"kind": "total"}},
}
AWKWARD_IDS = [
    b"nul\0byte",
    b"\xff\xfe not UTF-8",
    b"'); DROP TABLE hot_counts; --",
    b'{"a",NULL}\\x41 %s ?',
    b"NULL",
    b"null",
    b"null ",
    b"null\0",
    b"007",
    b"7",
    b"two\nlines",
    bytes(range(256)) * 2,
]
ITEMS = [b"item:%d" % number for number in range(30)] + AWKWARD_IDS
ACTORS = [b"user:%d" % number for number in range(15)] + AWKWARD_IDS
PRICES = ["0.1", "0.2", "19.99", "5", "9999999999.99"]


def define(client, board, **changes):
    client.execute_command("HOT.DEFINE", board, json.dumps(DEFINITION | changes), "FORCE")


def info(client, board):
    return json.loads(client.execute_command("HOT.INFO", board, "JSON"))


def random_write(rng, board):
    item, (actor, other) = rng.choice(ITEMS), rng.sample(ACTORS, 2)
    events = [
        ("HOT.VIEW", item, actor),
        ("HOT.ADD", "view", item, actor, "VALUE", rng.choice([-2, 3, 10**12])),
        ("HOT.ADD", "sale", item, actor, "VALUE", rng.choice(PRICES)),
        ("HOT.ADD", "sale", item, "", "VALUE", "-19.99", "AT", "2020-01-01T00:00:00Z", "BACKFILL"),
        ("HOT.ADD", "dislike", item, actor),
        ("HOT.LIKE", item, actor),
        ("HOT.UNLIKE", item, actor),
        ("HOT.RATE", item, actor, rng.choice([0, 1, 3.333333, 5])),
        ("HOT.UNDO", "rating", item, actor),
    ]
    others = [
        ("HOT.ADD", "sale", item, "", "VALUE", rng.choice(PRICES), "IMPORT"),
        ("HOT.IMPORT", "ever", "view", item, rng.randrange(1000)),
        ("HOT.LIKE", item, actor, "IMPORT"),
        ("HOT.RATE", item, actor, 2.5, "IMPORT"),
        ("HOT.FORGET", actor),
        ("HOT.RETRACT", actor),
        ("HOT.MERGE", actor, other),
    ]
    name, *arguments = rng.choice(events * 5 + others)
    return name, board, *arguments


def write_at_random(client, rng, board, count):
    for _ in range(count):
        client.execute_command(*random_write(rng, board))


def contents(client, board):
    """Whole counts by signal and item, and states by signal, item and actor."""
    totals, states, cursor = {}, {}, None
    while cursor != b"0":
        cursor, rows = client.execute_command("HOT.EXPORT", board, cursor or 0)
        for row in (json.loads(row, parse_float=Decimal) for row in rows):
            if row["type"] not in {"item", "state"}:
                continue
            item = id_in(row, "item")
            if row["type"] == "state":
                rating = float(row["state"]) if row["signal"] == "rating" else None
                states[row["signal"], item, id_in(row, "actor")] = rating
                continue
            for period in row["values"].get("ever", []):
                sums = period["values"].items()
                totals |= {(signal, item): total for signal, total in sums if signal != "rating"}
    return totals, states


def id_in(row, field):
    return bytes.fromhex(row[f"{field}_hex"]) if f"{field}_hex" in row else row[field].encode()


def wait_until_drained(client, board):
    """Until a running `sync` has committed every row, and the board has let go of them."""

    def is_drained():
        # `pending` leaves out the open batch, which only HOT.DRAIN shows.
        waiting = sum(info(client, board)[rows] for rows in ["pending", "pending_imports"])
        return not waiting and client.execute_command("HOT.DRAIN", board) is None

    wait_until(is_drained, f"{board} to drain")
