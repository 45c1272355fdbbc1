"""Batch ids that fall or repeat. A batch is skipped only if it has been applied."""

import signal

import pytest

from redis_servers import wait_until
from workers import define, run_worker, table_contents, wait_until_drained, waiting_for

HOUR_MS = 3_600_000


@pytest.fixture
def server(start_server, clock):
    started = start_server("--hot.clock-settle", "0", environment=clock.environment)
    define(started.client(), "shop")
    return started


@pytest.fixture
def drain(start_worker):
    """Runs a worker until the server's board is drained, and returns its log."""

    def run(server):
        worker = start_worker("--redis", server.url, "shop")
        wait_until_drained(server.client(protocol=3), "shop")
        assert worker.terminate() == 0
        return worker.log()

    return run


@pytest.fixture
def jumped(server, clock, drain):
    """Three views were drained while the clock was ahead, so each new id is the last plus one."""
    clock.set_ahead(5 * HOUR_MS)
    view(server, 3)
    drain(server)
    clock.set_ahead(0)


def view(server, times):
    assert server.call("HOT.ADD", "shop", "view", "kettle", "", "VALUE", times) == 1


def open_batch(server):
    return server.client(protocol=3).execute_command("HOT.DRAIN", "shop")[b"batch"]


def stored_views(postgres):
    return table_contents(postgres, "shop")[0]["view", b"kettle"]


def restart(server):
    server.stop()
    server.start()


@pytest.mark.usefixtures("jumped")
def test_a_rebuilt_board_with_lower_ids_loses_nothing(start_server, postgres, drain):
    fresh = start_server()
    define(fresh.client(), "shop")
    done = run_worker("rebuild", "--redis", fresh.url, "--database", postgres.url, "shop")
    assert done.returncode == 0, done.stderr
    view(fresh, 20)
    assert "Redis or its clock went back" in drain(fresh)
    view(fresh, 30)
    assert "WARNING" not in drain(fresh)
    assert fresh.call("HOT.TOP", "shop", 1, "WITHSCORES") == ["kettle", "53"]
    assert stored_views(postgres) == 53


@pytest.mark.usefixtures("jumped")
def test_ids_that_a_promoted_replica_uses_again_are_applied(server, replica, postgres, drain):
    replica.call("REPLICAOF", "NO", "ONE")
    ids = []
    # The second batches are alike in their rows as well.
    for primary, batches in [(server, [10, 1]), (replica, [100, 1])]:
        for views in batches:
            view(primary, views)
            ids.append(open_batch(primary))
            drain(primary)
    assert ids[:2] == ids[2:]
    assert stored_views(postgres) == 3 + 10 + 1 + 100 + 1


def test_an_applied_batch_that_a_backup_brings_back_is_skipped(server, postgres, drain):
    view(server, 1)
    open_batch(server)
    server.call("SAVE")
    view(server, 10)
    drain(server)
    restart(server)
    view(server, 100)
    log = drain(server)
    assert "skipped" in log
    assert "Redis or its clock went back" in log
    assert stored_views(postgres) == 111


@pytest.mark.usefixtures("jumped")
def test_a_late_acknowledgement_does_not_close_a_namesake(server, postgres, start_worker):
    server.call("SAVE")
    view(server, 10)
    in_hand = open_batch(server)
    with postgres.writes_held("hot_counts"):
        start_worker("--redis", server.url, "shop")
        wait_until(lambda: waiting_for(postgres, "hot_counts"), "the worker to be mid-batch")
        restart(server)
        view(server, 100)
        assert open_batch(server) == in_hand
    wait_until_drained(server.client(protocol=3), "shop")
    assert stored_views(postgres) == 113


def test_a_worker_that_wakes_after_its_batch_is_forgotten_does_not_repeat_it(
    server, replica, clock, postgres, start_worker, drain
):
    view(server, 1)
    # With the replica stopped, the worker waits between its drain and its transaction.
    replica.process.send_signal(signal.SIGSTOP)
    sleeper = start_worker("--redis", server.url, "--wait-replicas=1", "shop")

    def freeze_while_it_waits():
        sleeper.process.send_signal(signal.SIGSTOP)
        if server.call("INFO", "clients")["blocked_clients"]:
            replica.process.send_signal(signal.SIGCONT)
            return True
        sleeper.process.send_signal(signal.SIGCONT)
        return False

    wait_until(freeze_while_it_waits, "the worker to wait for the replica")
    drain(server)
    clock.set_ahead(25 * HOUR_MS)
    view(server, 10)
    drain(server)
    assert postgres.query("SELECT count(*) FROM hot_applied") == [(1,)]

    sleeper.process.send_signal(signal.SIGCONT)
    sleeper.wait_for_log("overtaken")
    assert stored_views(postgres) == 11
