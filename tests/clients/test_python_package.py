"""The Python client as a package, and what only it has."""

import asyncio
import os
import re
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest
import redis.asyncio

from build_tools import run
from redis_hot import (
    AsyncBoard,
    AsyncPipeline,
    Board,
    HotError,
    LateError,
    NoBoardError,
    Pipeline,
    SplitBoard,
)
from redis_servers import ROOT, wait_until
from topologies import start_cluster_with_replica

PACKAGE = ROOT / "clients/python"
TYPES = """
from collections.abc import AsyncGenerator
from typing import assert_type

import redis.asyncio

from redis_hot import AsyncBoard, AsyncSplitBoard, Details, Pending, Update

assert_type(shop.top_with_details(5), list[Details])
assert_type(pipeline.board("shop").card(), Pending[int])
shop.top(5, widow="ever")  # type: ignore[call-arg]
shop.top(5, ago="1")  # type: ignore[arg-type]
shop.top(5, segment=("country", None), fill=["ever"])
shop.card(fill=["ever"])  # type: ignore[call-arg]
shop.totals(tags=["sale"], segment=("country", "KR"))
shop.totals(invisible=True)  # type: ignore[call-arg]


async def use(client: redis.asyncio.RedisCluster) -> None:
    assert_type(await AsyncSplitBoard(client, "shop", 8).top(5), list[str])
    assert_type(AsyncBoard(client, "shop").watch(5), AsyncGenerator[Update[str], None])
"""


@pytest.mark.release
def test_the_wheel_runs_the_readmes_example_and_has_its_types(server, tmp_path):
    readme, testing = (PACKAGE / "README.md").read_text().split("## Testing")
    [(example, output)] = re.findall(r"```python\n(.*?)```\s*```text\n(.*?)```", readme, re.S)
    # The wheel is built from the source archive.
    run(sys.executable, "-m", "build", "--outdir", tmp_path, PACKAGE)
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        *tmp_path.glob("*.whl"),
        "pytest",
    )

    (tmp_path / "example.py").write_text(example + TYPES)
    environment = os.environ | {"REDIS_URL": server.url}
    assert run(python, "-c", example, cwd=tmp_path, env=environment) == output
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    run(*mypy, "example.py", cwd=tmp_path)

    [test] = re.findall(r"```python\n(.*?)```", testing, re.S)
    (tmp_path / "test_shop.py").write_text(test)
    assert "1 passed" in run(python, "-m", "pytest", cwd=tmp_path)


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_transaction_with_other_commands_on_a_decoding_client(server, protocol):
    client = server.client(decode_responses=True, protocol=protocol)
    queued = client.pipeline()
    with Pipeline(queued) as pipeline:
        queued.set("other", "é")
        missing = pipeline.board("shop").info()
        liked = pipeline.board("shop").add_with_details("like", "é", 7)
        with pytest.raises(RuntimeError, match="not been executed"):
            liked.result()
    assert (liked.result().item, liked.result().values) == ("é", {"like": 1, "view": 0})
    assert client.get("other") == "é"
    with pytest.raises(NoBoardError):
        missing.result()


def test_a_pipeline_that_is_left_by_an_error_sends_nothing(server):
    def fail():
        with Pipeline(server.client().pipeline()) as pipeline:
            pipeline.board("shop").view("mug", "ann")
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert server.call("DBSIZE") == 0


@pytest.mark.parametrize("topology", ["server", "cluster"])
def test_after_watch_a_command_is_refused_until_multi(request, topology):
    client = request.getfixturevalue(topology).client()
    queued = client.pipeline(transaction=True)
    with Pipeline(queued) as pipeline:
        queued.watch("shop")
        with pytest.raises(RuntimeError, match="multi"):
            pipeline.board("shop").view("mug", "ann")
        assert not client.exists("shop")
        queued.multi()
        counted = pipeline.board("shop").view("mug", "ann")
    assert counted.result() is True


def test_asyncio_refuses_a_command_between_watch_and_multi(server):
    async def main():
        async with redis.asyncio.Redis.from_url(server.url) as client:
            queued = client.pipeline()
            async with AsyncPipeline(queued) as pipeline:
                await queued.watch("shop")
                with pytest.raises(RuntimeError, match="multi"):
                    pipeline.board("shop").view("mug", "ann")

    asyncio.run(main())
    assert server.call("DBSIZE") == 0


@pytest.mark.parametrize("topology", ["server", "cluster"])
def test_a_transaction_restores_a_lost_shard_and_repeats_nothing_else(request, topology, caplog):
    client = request.getfixturevalue(topology).client(decode_responses=True)
    split = SplitBoard(client, "shop", 4)
    split.define({"timezone": "Asia/Seoul"})
    key = split.shard("mug").key
    client.delete(key)
    queued = client.pipeline(transaction=True)
    pipeline = Pipeline(queued)
    queued.incr(f"{{{key}}}:visits")
    liked = pipeline.board(key).add_with_details("like", "mug", "ann")
    assert pipeline.execute()[0] == 1

    assert liked.result().outcome == "counted"
    assert client.get(f"{{{key}}}:visits") == "1"
    assert split.shard("mug").info().definition["timezone"] == "Asia/Seoul"
    assert [(it.name, it.levelname) for it in caplog.records] == [("redis_hot", "WARNING")]


def test_reads_leave_the_replica_after_a_write_in_a_transaction_or_if_it_fails(start_server):
    primary, replica = start_cluster_with_replica(start_server)
    strategy = redis.cluster.LoadBalancingStrategy.ROUND_ROBIN_REPLICAS
    client = redis.RedisCluster(primary.host, primary.port, load_balancing_strategy=strategy)
    with Pipeline(client.pipeline()) as pipeline:
        pipeline.board("shop").view("mug", "ann")
        after_write = pipeline.board("shop").card()
    with Pipeline(client.pipeline(transaction=True)) as pipeline:
        in_transaction = pipeline.board("shop").card()
    assert (after_write.result(), in_transaction.result(), replica.calls("hot.card")) == (1, 1, 0)

    split = SplitBoard(client, "split", 2)
    split.view("jug", "ann")
    replica.stop()
    assert (Board(client, "shop").top(5), split.top(5)) == (["mug"], ["jug"])


def test_a_pipeline_that_was_reset_forgets_its_calls(server):
    client = server.client()
    queued = client.pipeline()
    with Pipeline(queued) as pipeline:
        pipeline.board("other").card()
        pipeline.board("shop").define({"drain": True})
        queued.reset()
        counted = pipeline.board("shop").view("mug", "ann")
    assert counted.result() is True
    assert Board(client, "shop").info().defined is False


def test_clients_on_one_pool_know_the_same_boards(server):
    pool = server.client().connection_pool
    Board(redis.Redis(connection_pool=pool), "shop").define({"drain": True})
    server.call("FLUSHALL")
    Board(redis.Redis(connection_pool=pool), b"shop").view("mug", "ann")
    assert Board(server.client(), "shop").info().pending == 1


def test_a_shards_own_board_checks_the_split_board_too(server):
    SplitBoard(server.client(), "shop", 4).shard("mug").view("mug", "ann")
    assert server.call("DBSIZE") == 4
    with pytest.raises(HotError, match="shard 0 of 4"):
        SplitBoard(server.client(), "shop", 2).shard("mug").get("mug")


def test_a_whole_decimal_keeps_its_digits(server):
    shop = Board(server.client(), "shop")
    shop.set("mug", data={"seller": Decimal(2**53 + 1)})
    assert shop.get("mug").data == {"seller": 2**53 + 1}


def test_pythons_own_values(server):
    shop, noon = Board(server.client(), "shop"), datetime(2025, 6, 2, 12, tzinfo=UTC)
    shop.define({"fields": {"listed": "time", "price": "number"}})
    shop.set(7, data={"listed": noon, "price": Decimal("19.99")})
    params = {"since": noon, "price": Decimal("19.99"), "among": {"7", "8"}}
    test = ".listed == $since and .price == $price and item in $among"
    assert shop.top(5, all=True, filter=test, params=params) == ["7"]
    with pytest.raises(LateError):
        shop.view(7, "ann", at=noon)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda shop: shop.view("mug", None), "NoneType"),
        (lambda shop: shop.view("mug", 1.5), "float"),
        (lambda shop: shop.view("mug", "ann", at=datetime(2025, 6, 2)), "time zone"),
        (lambda shop: shop.hide("mug"), "several ids"),
        (lambda shop: shop.set("mug", tags="sale"), "several ids"),
        (lambda shop: shop.top(5, fill="ever"), r"\['ever'\]"),
        (lambda shop: shop.view("mug", "ann", segments={"country": 1.5}), "float"),
        (lambda shop: shop.set("mug", avaliable=False), "'avaliable'"),
        (lambda shop: shop.set("mug", data={"price": float("nan")}), "JSON"),
    ],
)
def test_a_mistake_is_named_and_sends_nothing(server, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(Board(server.client(), "shop"))
    assert server.call("DBSIZE") == 0


def test_asyncio_works_beside_a_watch_and_cancels_it(server):
    def waiters():
        return server.call("INFO", "clients")["blocked_clients"]

    async def main():
        client = redis.asyncio.Redis.from_url(server.url, max_connections=1)
        updates = AsyncBoard(client, "quiet").watch(5)
        await anext(updates)
        waiting = asyncio.ensure_future(anext(updates))
        await asyncio.to_thread(wait_until, waiters, "the watch to wait")
        async with AsyncPipeline(client.pipeline()) as pipeline:
            counted = pipeline.board("shop").view("mug", "ann")
        assert counted.result() is True
        waiting.cancel()
        await asyncio.to_thread(wait_until, lambda: not waiters(), "its connection to close")
        await client.aclose()

    asyncio.run(main())
