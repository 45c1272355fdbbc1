"""The write-behind worker in ordinary operation, and when it is set up wrongly."""

import re
from decimal import Decimal

import psycopg
import pytest

from redis_servers import REDIS_8, ROOT, wait_until
from workers import (
    AWKWARD_IDS,
    define,
    run_worker,
    table_contents,
    wait_until_drained,
    waiting_for,
)

ONE_VIEW = ({("view", b"kettle"): 1}, {})


def define_and_view(client, board):
    define(client, board)
    client.execute_command("HOT.VIEW", board, "kettle", "ann")


def test_any_id_arrives_unchanged(server, client, postgres, start_worker):
    board = 'it\'s "100%s" 인기'
    define(client, board)
    for name in AWKWARD_IDS:
        client.execute_command("HOT.VIEW", board, name, name)
        client.execute_command("HOT.LIKE", board, name, name)
    worker = start_worker(board, REDIS_URL=server.url)
    worker.wait_for_log("applied, counts=14 states=7 pending=0")
    assert table_contents(postgres, board) == (
        {(signal, name): 1 for signal in ("view", "like") for name in AWKWARD_IDS},
        {("like", name, name): None for name in AWKWARD_IDS},
    )


def test_a_rating_of_zero_stands_until_its_actor_is_forgotten(
    server, client, postgres, start_worker
):
    define(client, "shop")
    client.execute_command("HOT.RATE", "shop", "kettle", "ann", 0)
    client.execute_command("HOT.LIKE", "shop", "kettle", "ann")
    worker = start_worker("--redis", server.url, "shop")
    worker.wait_for_log("applied")
    assert table_contents(postgres, "shop")[1] == {
        ("rating", b"kettle", b"ann"): 0.0,
        ("like", b"kettle", b"ann"): None,
    }
    client.execute_command("HOT.FORGET", "shop", "ann")
    worker.wait_for_log("applied", times=2)
    assert table_contents(postgres, "shop") == ({}, {})


def test_a_backlog_drains_without_pauses_and_logs_each_batch(server, client, start_worker):
    define(client, "shop")
    for item in range(5):
        client.execute_command("HOT.VIEW", "shop", item, "ann")
    worker = start_worker("--redis", server.url, "--batch-rows=2", "--interval=3600", "shop")
    worker.wait_for_log("pending=0")
    lines = re.findall(r"shop: batch \d+ applied, counts=(\d) states=0 pending=(\d)", worker.log())
    assert lines == [("2", "3"), ("2", "1"), ("1", "0")]
    assert worker.terminate() == 0


def test_sigterm_finishes_the_batch_in_hand(server, client, postgres, start_worker):
    define_and_view(client, "shop")
    with postgres.writes_held("hot_counts"):
        worker = start_worker("--redis", server.url, "shop")
        wait_until(lambda: waiting_for(postgres, "hot_counts"), "the worker to be mid-batch")
        worker.process.terminate()
    assert worker.process.wait(timeout=60) == 0
    assert table_contents(postgres, "shop") == ONE_VIEW
    assert client.execute_command("HOT.DRAIN", "shop") is None


def test_a_missing_board_backs_off_and_holds_up_no_other(server, client, postgres, start_worker):
    define_and_view(client, "shop")
    worker = start_worker("--redis", server.url, "later", "shop")
    worker.wait_for_log("shop: batch")
    worker.wait_for_log("NOBOARD", times=4)
    pauses = [float(pause) for pause in re.findall(r"later: retrying in (\S+) s", worker.log())]
    assert pauses[0] <= 0.1 < 0.4 <= pauses[3]

    define_and_view(client, "later")
    worker.wait_for_log("later: batch")
    assert table_contents(postgres, "later") == table_contents(postgres, "shop") == ONE_VIEW


def test_boards_are_found_across_a_cluster(cluster, postgres, start_worker):
    client = cluster.client(protocol=3)
    boards = [f"shop:{shard}" for shard in range(6)]
    assert len({client.get_node_from_key(board).name for board in boards}) == 3
    for board in boards:
        define_and_view(client, board)
    worker = start_worker("--redis", cluster.url, *boards)
    worker.wait_for_log("applied", times=len(boards))
    assert [table_contents(postgres, board) for board in boards] == [ONE_VIEW] * len(boards)


def test_nothing_is_applied_until_a_replica_has_it(
    server, client, start_server, postgres, start_worker
):
    define_and_view(client, "shop")
    worker = start_worker("--redis", server.url, "--wait-replicas=1", "shop")
    worker.wait_for_log("0 of 1 replicas")
    assert table_contents(postgres, "shop") == ({}, {})
    start_server().follow(server)
    worker.wait_for_log("applied")
    assert table_contents(postgres, "shop") == ONE_VIEW


@pytest.fixture
def aof_server(start_server):
    """Debian 12's own server has no WAITAOF."""
    return start_server("--appendonly", "yes", program=[REDIS_8])


def test_a_crash_of_redis_repeats_nothing_with_wait_aof(aof_server, postgres, start_worker):
    server = aof_server
    client = server.client(protocol=3)
    define_and_view(client, "shop")
    with postgres.writes_held("hot_counts"):
        worker = start_worker("--redis", server.url, "--wait-aof", "shop")
        wait_until(lambda: waiting_for(postgres, "hot_counts"), "the worker to be mid-batch")
        assert client.info("commandstats")["cmdstat_waitaof"]["calls"] >= 1
        server.stop()
    worker.wait_for_log("Redis error")
    server.start()
    worker.wait_for_log("skipped")
    assert table_contents(postgres, "shop") == ONE_VIEW


def test_wait_aof_applies_nothing_while_the_server_does_not_fsync(
    aof_server, postgres, start_worker
):
    aof_server.call("CONFIG", "SET", "appendfsync", "no")
    define_and_view(aof_server.client(), "shop")
    worker = start_worker("--redis", aof_server.url, "--wait-aof", "shop")
    worker.wait_for_log("appendfsync no")
    assert table_contents(postgres, "shop") == ({}, {})
    aof_server.call("CONFIG", "SET", "appendfsync", "always")
    worker.wait_for_log("applied")
    assert table_contents(postgres, "shop") == ONE_VIEW


def add_the_manuals_user(server, *more_rules):
    """Returns the URL to connect as that user."""
    manual = (ROOT / "docs/operations.md").read_text()
    [rules] = re.findall(r"^> ACL SETUSER worker (.*)", manual, re.MULTILINE)
    server.call("ACL", "SETUSER", "worker", *rules.split(), *more_rules)
    return server.url.replace("//", "//worker:worker-secret@")


def test_the_manuals_acl_rule_is_enough(server, client, replica, postgres, start_worker):
    define_and_view(client, "products")
    worker = start_worker("--redis", add_the_manuals_user(server), "--wait-replicas=1", "products")
    worker.wait_for_log("applied")
    assert table_contents(postgres, "products") == ONE_VIEW


def test_wait_aof_warns_once_if_it_may_not_read_the_config(aof_server, start_worker):
    url = add_the_manuals_user(aof_server, "+waitaof", "-config")
    client = aof_server.client()
    define_and_view(client, "products")
    client.execute_command("HOT.VIEW", "products", "teapot", "ann")
    worker = start_worker("--redis", url, "--wait-aof", "--batch-rows=1", "products")
    worker.wait_for_log("applied", times=2)
    assert worker.log().count("cannot check appendfsync") == 1


def test_the_tables_of_release_1_0_0_are_upgraded(server, client, postgres, start_worker):
    postgres.query("DROP TABLE hot_batches, hot_applied, hot_counts, hot_states")
    postgres.query((ROOT / "tests/examples/released/schema-1.0.0.sql").read_text())
    old_claim = "INSERT INTO hot_batches (board, batch) VALUES (%s, %s) ON CONFLICT DO NOTHING"
    # That release's worker committed a batch, and stopped before acknowledging it.
    define_and_view(client, "shop")
    batch = client.execute_command("HOT.DRAIN", "shop")[b"batch"]
    postgres.query(old_claim, "shop", batch)
    postgres.query("INSERT INTO hot_counts VALUES ('shop', 'view', 'kettle', 1)")
    client.execute_command("HOT.VIEW", "shop", "kettle", "bob")
    # The shop had counted whole euros, and now has cents.
    postgres.query("INSERT INTO hot_counts VALUES ('shop', 'sale', 'kettle', 9007199254740993)")
    client.execute_command("HOT.ADD", "shop", "sale", "kettle", "", "VALUE", "19.99")

    done = run_worker("drain", "--redis", server.url, "--database", postgres.url, "shop")
    assert done.returncode == 1
    assert "Load schema.sql first" in done.stderr

    for views in (2, 3):
        postgres.load_schema()
        worker = start_worker("--redis", server.url, "shop")
        wait_until_drained(client, "shop")
        assert worker.terminate() == 0
        assert table_contents(postgres, "shop") == (
            {("view", b"kettle"): views, ("sale", b"kettle"): Decimal("9007199254741012.99")},
            {},
        )
        client.execute_command("HOT.VIEW", "shop", "kettle", "cy")
    with pytest.raises(psycopg.errors.NotNullViolation):
        postgres.query(old_claim, "shop", batch + 1)


def test_missing_tables_stop_the_worker_and_lose_nothing(server, client, postgres):
    define_and_view(client, "shop")
    postgres.query("DROP TABLE hot_counts")
    done = run_worker("drain", "--redis", server.url, "--database", postgres.url, "shop")
    assert done.returncode == 1
    assert "Load schema.sql first" in done.stderr
    assert postgres.query("SELECT * FROM hot_batches") == []
    assert client.execute_command("HOT.DRAIN", "shop")[b"counts"] == [[b"view", b"kettle", 1]]


def test_bad_arguments_are_named(server, postgres):
    redis_url, database_url = f"--redis={server.url}", f"--database={postgres.url}"
    for arguments, cause in [
        ([database_url], "REDIS_URL"),
        ([redis_url], "DATABASE_URL"),
        ([f"--redis={server.host}:{server.port}", database_url], "redis://"),
        ([redis_url, database_url, "--batch-rows=10001"], "must be from 1 to 10000"),
        ([redis_url, database_url, "--interval=nan"], "must be from"),
        ([redis_url, database_url, "x" * 1025], "longer than 1024 bytes"),
    ]:
        done = run_worker("drain", *arguments, "shop")
        assert done.returncode == 2
        assert cause in done.stderr.splitlines()[-1]
