"""Two workers, live writes and every failure in turn. The tables must end equal to the boards.

The worker has no hooks. A table lock or a pause of Redis holds it at the point where it is to die.
"""

import random
import threading

import pytest
import redis

from redis_servers import wait_until
from workers import (
    AWKWARD_IDS,
    board_contents,
    define,
    table_contents,
    wait_until_drained,
    waiting_for,
)

BOARDS = ["shop", "guide"]
ITEMS = [b"item:%d" % number for number in range(30)] + AWKWARD_IDS
ACTORS = [b"user:%d" % number for number in range(15)] + AWKWARD_IDS
PRICES = ["0.1", "0.2", "19.99", "5", "9999999999.99"]
LONG_AGO = "2020-01-01T00:00:00Z"


class Traffic(threading.Thread):
    """Random events, sent to whichever server `client` is set to."""

    def __init__(self, client):
        super().__init__(daemon=True)
        self.client = client
        self.sent = 0
        self._done = threading.Event()

    def run(self):
        choice = random.Random(7).choice
        while not self._done.wait(0.002):
            board, item, actor = choice(BOARDS), choice(ITEMS), choice(ACTORS)
            events = [
                ("HOT.VIEW", board, item, actor),
                ("HOT.ADD", board, "view", item, actor, "VALUE", choice([-2, 3, 10**12])),
                ("HOT.ADD", board, "sale", item, actor, "VALUE", choice(PRICES)),
                ("HOT.ADD", board, "sale", item, "", "VALUE", "-19.99", "AT", LONG_AGO, "BACKFILL"),
                ("HOT.ADD", board, "dislike", item, actor),
                ("HOT.LIKE", board, item, actor),
                ("HOT.UNLIKE", board, item, actor),
                ("HOT.RATE", board, item, actor, choice([0, 1, 3.333333, 5])),
                ("HOT.UNDO", board, "rating", item, actor),
            ]
            other = choice([other for other in ACTORS if other != actor])
            clean_ups = [
                ("HOT.FORGET", board, actor),
                ("HOT.FORGET", board, actor, "SIGNAL", "like"),
                ("HOT.RETRACT", board, actor),
                ("HOT.RETRACT", board, actor, "SIGNAL", "sale"),
                ("HOT.MERGE", board, actor, other),
                ("HOT.MERGE", board, other, actor),
                ("HOT.BLOCK", board, actor),
                ("HOT.UNBLOCK", board, *ACTORS),
            ]
            try:
                self.client.execute_command(*choice(events * 20 + clean_ups))
            except redis.ConnectionError:
                continue
            self.sent += 1

    def stop(self):
        self._done.set()
        self.join()


class Deployment:
    """A primary, a replica, a database and two workers, under traffic."""

    def __init__(self, primary, replica, postgres, start_worker):
        self.primary, self.replica, self.postgres = primary, replica, postgres
        self._start = lambda: start_worker(
            *("--redis", primary.url, "--redis", replica.url),
            *("--wait-replicas", "1", "--batch-rows", "40", *BOARDS),
        )
        for board in BOARDS:
            define(self.client(), board)
        self.workers = [self._start(), self._start()]
        self.traffic = Traffic(self.client())
        self.traffic.start()

    def client(self):
        return self.primary.client(protocol=3)

    def stored_batches(self):
        return dict(self.postgres.query("SELECT board, batch FROM hot_batches"))

    def wait_for_progress(self):
        """Until events flow, and each worker has handled several more batches of each board."""
        sent = self.traffic.sent
        for worker in self.workers:
            for board in BOARDS:
                line = f"INFO {board}: batch"
                worker.wait_for_log(line, worker.log().count(line) + 3)
        wait_until(lambda: self.traffic.sent > sent + 50, "more events")

    def replace(self, names):
        for index, worker in enumerate(self.workers):
            if worker.name in names:
                worker.kill()
                self.workers[index] = self._start()

    def held_at(self, table):
        return wait_until(lambda: waiting_for(self.postgres, table), f"a worker to reach {table}")

    def kill_after_the_drain(self):
        # The batch id is the first thing that a worker writes.
        with self.postgres.writes_held("hot_batches"):
            self.replace(self.held_at("hot_batches"))

    def kill_before_the_commit(self):
        # The states are the last, so the id and the counts are written but not committed.
        with self.postgres.writes_held("hot_states"):
            self.replace(self.held_at("hot_states"))

    def commit_without_acknowledging(self):
        """Returns the boards whose open batch is in the database. Redis is left paused."""
        with self.postgres.writes_held("hot_states"):
            self.held_at("hot_states")
            self.primary.call("CLIENT", "PAUSE", 60_000, "WRITE")
            before = self.stored_batches()
        return wait_until(lambda: dict(self.stored_batches().items() - before.items()), "a commit")

    def kill_before_the_acknowledgement(self):
        committed = self.commit_without_acknowledging()
        for worker in self.workers:
            worker.kill()
        # Drop their connections, so that no paused HOT.ACK can run later.
        self.primary.call("CLIENT", "KILL", "TYPE", "normal")
        self.primary.call("CLIENT", "UNPAUSE")
        for board, batch in committed.items():
            assert self.client().execute_command("HOT.DRAIN", board)[b"batch"] == batch
        self.workers = [self._start(), self._start()]

    def crash_the_database(self):
        failures = [worker.log().count("PostgreSQL error") for worker in self.workers]
        self.postgres.crash()
        for worker, before in zip(self.workers, failures, strict=True):
            worker.wait_for_log("PostgreSQL error", before + 1)
        self.postgres.start()

    def fail_over_before_the_acknowledgement(self):
        self.commit_without_acknowledging()
        self.primary.stop()
        self.replica.call("REPLICAOF", "NO", "ONE")
        self._swap_roles()

    def fail_over_after_a_partition(self):
        # The old primary goes on taking events and opening batches that its successor never sees.
        shortfalls = self.workers[0].log().count("0 of 1 replicas")
        self.replica.call("REPLICAOF", "NO", "ONE")
        self.workers[0].wait_for_log("0 of 1 replicas", shortfalls + 1)
        self.primary.stop()
        self._swap_roles()

    def _swap_roles(self):
        self.primary, self.replica = self.replica, self.primary
        self.traffic.client = self.client()
        # Never a primary, even briefly: it comes back as its successor's replica.
        self.replica.options = ("--replicaof", self.primary.host, str(self.primary.port))
        self.replica.start()


@pytest.fixture
def deployment(server, replica, postgres, start_worker):
    running = Deployment(server, replica, postgres, start_worker)
    yield running
    running.traffic.stop()


def test_tables_equal_boards_after_every_failure(deployment, postgres):
    kills = [
        deployment.kill_after_the_drain,
        deployment.kill_before_the_commit,
        deployment.kill_before_the_acknowledgement,
    ]
    for failure in [
        *kills,
        deployment.crash_the_database,
        deployment.fail_over_before_the_acknowledgement,
        *kills,
        deployment.fail_over_after_a_partition,
    ]:
        deployment.wait_for_progress()
        failure()
    deployment.wait_for_progress()
    deployment.traffic.stop()

    client = deployment.client()
    for board in BOARDS:
        wait_until_drained(client, board)
    assert [worker.terminate() for worker in deployment.workers] == [0, 0]
    for board in BOARDS:
        totals, states = board_contents(client, board, ITEMS, ACTORS)
        stored_totals, stored_states = table_contents(postgres, board)
        assert min(len(totals), len(states)) > len(ITEMS)
        assert any(total % 1 for total in stored_totals.values())
        assert stored_totals == totals
        assert stored_states == states


def test_a_failover_without_wait_counts_twice(server, replica, client, postgres, start_worker):
    """What the manual warns of, and the reason for --wait-replicas."""
    define(client, "shop")
    client.execute_command("HOT.VIEW", "shop", "kettle", "ann")
    assert client.execute_command("WAIT", 1, 30_000) == 1
    replica.call("REPLICAOF", "NO", "ONE")

    worker = start_worker("--redis", server.url, "--redis", replica.url, "shop")
    worker.wait_for_log("applied")
    server.stop()
    worker.wait_for_log("applied", times=2)
    assert table_contents(postgres, "shop") == ({("view", b"kettle"): 2}, {})
