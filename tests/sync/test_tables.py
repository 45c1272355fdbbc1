"""What `redis-hot sync` puts in the tables, in each database."""

import random
from decimal import Decimal

from boards import ITEMS, SIGNALS, contents, define, wait_until_drained, write_at_random
from databases import only_on
from redis_servers import wait_until


def test_tables_equal_the_board_with_any_ids(hot, client, database):
    define(client, "shop")
    rng = random.Random(1)
    for rows in ["7", "10000"]:
        write_at_random(client, rng, "shop", 1_500)
        hot.sync("shop", "--batch-rows", rows)
        totals, states = contents(client, "shop")
        assert min(len(totals), len(states)) > len(ITEMS)
        assert database.contents("shop") == (totals, states)
        assert client.execute_command("HOT.DRAIN", "shop") is None
    assert "Wrote 0 changes." in hot.sync("shop")


def test_a_batch_may_be_longer_than_a_statement(hot, client, database):
    define(client, "shop")
    pairs = [part for number in range(5_000) for part in (number % 2_500, number)]
    client.execute_command("HOT.MADD", "shop", "like", 5_000, *pairs)
    hot.sync("shop", "--batch-rows", "10000")
    assert database.contents("shop") == contents(client, "shop")
    with client.pipeline() as pipeline:
        for number in range(4_000):
            pipeline.execute_command("HOT.UNLIKE", "shop", number % 2_500, number)
        pipeline.execute()
    hot.sync("shop", "--batch-rows", "10000")
    assert [len(part) for part in database.contents("shop")] == [1_000, 1_000]


@only_on("postgresql")
def test_a_batch_reads_only_its_own_rows(hot, client, database):
    define(client, "shop")

    def rows_read_so_far(start, end):
        pairs = [part for number in range(start, end) for part in (number, "ann")]
        client.execute_command("HOT.MADD", "shop", "like", end - start, *pairs)
        hot.sync("shop")
        # A connection reports its figures when it ends.
        figures = """SELECT sum(n_tup_ins), sum(seq_tup_read + idx_tup_fetch)
            FROM pg_stat_user_tables WHERE relname <> 'hot_cursors'"""
        wait_until(lambda: database.query(figures)[0][0] == 2 * end, "the statistics")
        return database.query(figures)[0][1]

    before = rows_read_so_far(0, 8_000)
    assert rows_read_so_far(8_000, 9_000) - before < 2_000


def test_money_stays_exact(hot, client, database):
    define(client, "shop", signals={"sale": SIGNALS["sale"] | {"decimals": 6}})
    for _ in range(10):
        # Their sum has more digits than a double holds.
        client.execute_command("DEL", "shop")
        define(client, "shop", signals={"sale": SIGNALS["sale"] | {"decimals": 6}})
        with client.pipeline() as pipeline:
            for value in ["999999.999999"] * 2_000 + ["0.100001"]:
                pipeline.execute_command("HOT.ADD", "shop", "sale", "mug", "", "VALUE", value)
            pipeline.execute()
        hot.sync("shop")
    assert database.counts("shop") == {("sale", b"mug"): (Decimal("20000000000.980010"), 0)}


def test_names_that_differ_in_case_stay_apart(hot, client, database):
    boards = ["shop", "Shop", "shöp 🛒"]
    for count, board in enumerate(boards, 1):
        define(client, board, signals={"view": SIGNALS["view"], "View": SIGNALS["view"]})
        client.execute_command("HOT.ADD", board, "view", "mug", "", "VALUE", count)
        client.execute_command("HOT.ADD", board, "View", "mug", "", "VALUE", 10)
    hot.sync(*boards)
    for count, board in enumerate(boards, 1):
        assert database.contents(board) == ({("view", b"mug"): count, ("View", b"mug"): 10}, {})


@only_on("sqlite")
def test_sqlite_has_whole_counts_as_integers(hot, client, database):
    define(client, "shop")
    for item, count in [("mug", 9), ("pan", 10)]:
        client.execute_command("HOT.ADD", "shop", "view", item, "", "VALUE", count)
    hot.sync("shop")
    top = database.query("SELECT CAST(item AS TEXT), total FROM hot_counts ORDER BY total DESC")
    assert top == [("pan", 10), ("mug", 9)]


def test_a_toggles_total_equals_its_states(hot, client, database):
    def after(*commands):
        for name, *arguments in commands:
            client.execute_command(name, "shop", *arguments)
            hot.sync("shop")
        totals, states = database.contents("shop")
        return totals, sorted(signal for signal, *_ in states)

    define(client, "shop")
    like, unlike = ("HOT.LIKE", "mug", "ann"), ("HOT.UNLIKE", "mug", "ann")
    liked, delete = ({("like", b"mug"): 1}, ["like"]), ("HOT.DEL", "mug")
    assert after((*like, "IMPORT")) == liked
    assert after(unlike) == ({}, [])
    assert after(like, delete, like) == liked
    assert after(delete, unlike) == ({}, [])
    dislike = ("HOT.ADD", "dislike", "mug", "ann")
    assert after(like, delete, dislike) == ({("dislike", b"mug"): 1}, ["dislike"])


def test_a_signal_may_change_its_kind(hot, client, database):
    def become(kind, *events):
        define(client, "shop", signals={"x": SIGNALS[kind]})
        for actor, *options in events:
            client.execute_command("HOT.ADD", "shop", "x", "mug", actor, *options)

    become("view", ("ann", "VALUE", 50))
    hot.sync("shop")
    become("like", ("ann",), ("bob",))
    hot.sync("shop")
    assert database.counts("shop") == {("x", b"mug"): (2, 0)}
    # The rows of a toggle that is gone by the time that they are written.
    become("like", ("cy",))
    become("rating", ("ann", "VALUE", 0))
    hot.sync("shop")
    states = {("x", b"mug", b"ann"): 0, ("x", b"mug", b"bob"): None, ("x", b"mug", b"cy"): None}
    assert database.contents("shop") == ({("x", b"mug"): 2}, states)


def test_imports_arrive_once_in_their_own_column(hot, server, client, database):
    def after(*command):
        client.execute_command(command[0], "shop", *command[1:])
        hot.sync("shop")
        return database.counts("shop")["view", b"mug"]

    define(client, "shop")
    importing = ("HOT.ADD", "view", "mug", "", "IMPORT", "VALUE")
    assert after(*importing, 100) == (0, 100)
    assert after("HOT.VIEW", "mug", "ann") == (1, 100)
    assert after(*importing, 120) == (1, 120)
    assert after("HOT.IMPORT", "ever", "view", "mug", 500) == (1, 499)
    assert after(*importing, 130) == (1, 509)
    assert database.contents("shop") == contents(client, "shop")

    # A board that is moved by an export brings the same values again.
    hot.run("export", "shop", hot.directory / "export")
    server.call("DEL", "shop")
    hot.run("import", "shop", hot.directory / "export")
    assert after("HOT.VIEW", "mug", "bob") == (2, 509)
    hot.run("import", "copy", hot.directory / "export")
    hot.sync("copy")
    assert database.counts("copy") == {("view", b"mug"): (0, 510)}


def test_several_run_at_once_from_their_first_start(hot, client, database):
    rng, boards = random.Random(2), ["shop", "guide"]
    for board in boards:
        define(client, board)
        write_at_random(client, rng, board, 300)
    arguments = ["sync", "--interval", "0.01", "--batch-rows", "20", *boards]
    workers = [hot.start(*arguments) for _ in range(3)]
    for board in boards * 5:
        write_at_random(client, rng, board, 200)
    for board in boards:
        wait_until_drained(client, board)
        assert database.contents(board) == contents(client, board)
    for worker in workers:
        worker.wait_for_log("writing", times=2)
        worker.terminate()


@only_on("sqlite")
def test_once_writes_all_that_was_queued_beside_a_process_with_smaller_batches(
    hot, client, database
):
    define(client, "shop")
    client.execute_command(
        "HOT.MADD", "shop", "view", 3_000, *(x for n in range(3_000) for x in (n, ""))
    )
    worker = hot.start_sync("shop", "--batch-rows", "10")
    hot.sync("shop")
    assert len(database.counts("shop")) == 3_000
    worker.terminate()
