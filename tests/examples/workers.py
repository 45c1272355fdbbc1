"""Runs the write-behind worker as it is shipped, and compares its tables with a board."""

import json
import os
import subprocess
import sys
from decimal import Decimal

from redis_servers import ROOT, wait_until

PROGRAM = [sys.executable, ROOT / "examples/write-behind/worker.py"]
# The worker falls back on these, and a test must never reach the developer's own servers.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("REDIS_URL", "DATABASE_URL")
}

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
    b'{"a",NULL}\\x41 %s',
    b"NULL",
    b"two\nlines",
    bytes(range(256)) * 2,
]


class Worker:
    """A `worker.py drain` process, which PostgreSQL knows by `name`."""

    def __init__(self, name, log, *arguments, **environment):
        self.name = name
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [*PROGRAM, "drain", "--interval", "0.02", *arguments],
                env=ENVIRONMENT | environment | {"PGAPPNAME": name},
                stdout=output,
                stderr=output,
            )

    def log(self):
        return self._log.read_text()

    def wait_for_log(self, text, times=1):
        wait_until(lambda: self.log().count(text) >= times, f"{text!r} from {self.name}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(timeout=60)


def run_worker(*arguments):
    return subprocess.run(
        [*PROGRAM, *arguments], env=ENVIRONMENT, capture_output=True, text=True, timeout=120
    )


def define(client, board, **changes):
    client.execute_command("HOT.DEFINE", board, json.dumps(DEFINITION | changes))


def wait_until_drained(client, board):
    # `pending` leaves out the open batch, which only DRAIN shows.
    wait_until(
        lambda: (
            client.execute_command("HOT.INFO", board)[b"pending"] == 0
            and client.execute_command("HOT.DRAIN", board) is None
        ),
        f"{board} to drain",
    )


def board_contents(client, board, items, actors):
    """Totals and states, as a RESP3 client reads them from the board."""
    read = ("HOT.MGET", board, len(items), *items)
    totals = {
        (signal, row[b"item"]): Decimal(str(total))
        for row in client.execute_command(*read)
        for signal in ("view", "sale", "like", "dislike")
        if (total := row[b"values"][signal.encode()])
    }
    states = {}
    for actor in actors:
        for row in client.execute_command(*read, "FOR", actor):
            for toggle in ("like", "dislike"):
                if row[b"mine"][toggle.encode()]:
                    states[toggle, row[b"item"], actor] = None
            if (rating := row[b"mine"][b"rating"]) is not None:
                states["rating", row[b"item"], actor] = rating
    return totals, states


def table_contents(postgres, board):
    """Totals and states, in the shape of `board_contents`."""
    totals = postgres.query("SELECT signal, item, total FROM hot_counts WHERE board = %s", board)
    states = postgres.query(
        "SELECT signal, item, actor, rating FROM hot_states WHERE board = %s", board
    )
    return (
        {(signal, item): total for signal, item, total in totals if total},
        {(signal, item, actor): rating for signal, item, actor, rating in states},
    )


def waiting_for(postgres, table):
    """The names of the workers whose next write to the table is held up by a lock on it."""
    rows = postgres.query(
        """SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
           WHERE relation = %s::regclass AND NOT granted""",
        table,
    )
    return {name for (name,) in rows}
