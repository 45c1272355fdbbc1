"""Makes the calls that the shared tests ask for. tests/clients/drivers.py has the protocol."""

import asyncio
import dataclasses
import datetime
import inspect
import json
import sys
from decimal import Decimal

import redis
import redis.asyncio

import redis_hot

ID_NAMES = {"item", "items", "actor", "actors", "tags", "viewer", "around", "events", "after"}
ID_NAMES |= {"source", "target", "result", "top", "group", "segment", "country"}
MILLISECOND = datetime.timedelta(milliseconds=1)
EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)
TIMES = ("at", "time", "since", "visible_from", "visible_until")
CONVERSIONS = {
    "after": lambda last: redis_hot.Scored(**last) if isinstance(last, dict) else last,
    "cap": tuple,
    "cursor": lambda _: ask_for_cursor,
    "date": datetime.date.fromisoformat,
    "segment": tuple,
    "value": lambda value: Decimal(value) if isinstance(value, str) else value,
    **dict.fromkeys(TIMES, lambda time: EPOCH + time * MILLISECOND),
    **dict.fromkeys(("interval", "poll", "timeout"), lambda milliseconds: milliseconds / 1000),
}


def ask_for_cursor():
    print(json.dumps({"question": "cursor"}), flush=True)
    answer = json.loads(sys.stdin.readline())
    if "failure" in answer:
        raise ConnectionError(answer["failure"])
    return answer["cursor"]


def plain(value):
    if isinstance(value, redis_hot.CountChange):
        return value._asdict() | {"delta": str(value.delta)}
    if dataclasses.is_dataclass(value):
        return {it.name: plain(getattr(value, it.name)) for it in dataclasses.fields(value)}
    if isinstance(value, tuple):
        return {name: plain(field) for name, field in value._asdict().items()}
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    if isinstance(value, datetime.datetime):
        value -= EPOCH
    if isinstance(value, datetime.timedelta):
        return value // MILLISECOND
    return failure(value) if isinstance(value, Exception) else value


def failure(error):
    if isinstance(error, redis_hot.HotError):
        return {"error": error.code}
    if isinstance(error, redis_hot.UnsupportedError):
        return {"error": "UNSUPPORTED"}
    return {"failure": f"{type(error).__name__}: {error}"}


def with_ids(convert, value, is_id=False):
    if isinstance(value, dict):
        return {name: with_ids(convert, it, name in ID_NAMES) for name, it in value.items()}
    if isinstance(value, list):
        return [with_ids(convert, element, is_id) for element in value]
    return convert(value) if is_id and isinstance(value, str) else value


def arguments_of(request):
    if request.get("binary"):
        request = with_ids(lambda text: text.encode("latin-1"), request)
    return {
        name: CONVERSIONS[name](value) if name in CONVERSIONS and value is not None else value
        for name, value in request.items()
        if name not in {"board", "call", "shards", "binary", "explained", "stepwise"}
    }


def success(request, result):
    reply = {"result": plain(result)}
    if request.get("binary"):
        return with_ids(lambda it: it.encode("utf-8", "surrogateescape").decode("latin-1"), reply)
    return reply


def outcome(request, pending):
    try:
        return success(request, pending.result())
    except redis_hot.HotError as error:
        return failure(error)


async def settled(value):
    return await value if inspect.isawaitable(value) else value


def replica_reads(is_wanted):
    if is_wanted and hasattr(redis.cluster, "LoadBalancingStrategy"):
        return {"load_balancing_strategy": redis.cluster.LoadBalancingStrategy.ROUND_ROBIN_REPLICAS}
    return {"read_from_replicas": True} if is_wanted else {}


class Driver:
    def __init__(self, library, port, protocol, topology, timeout):
        self.is_async = "asyncio" in library
        module = redis.asyncio if self.is_async else redis
        address, on_replicas = ("127.0.0.1", int(port)), topology.endswith("-replicas")
        settings = {
            "protocol": int(protocol),
            "socket_timeout": int(timeout) / 1000,
            "decode_responses": "decoded" in library,
        }
        if topology.startswith("sentinel"):
            sentinel = module.Sentinel([address])
            client_for = sentinel.slave_for if on_replicas else sentinel.master_for
            self.client = client_for("mymaster", **settings)
        elif topology.startswith("cluster"):
            self.client = module.RedisCluster(*address, **settings, **replica_reads(on_replicas))
        else:
            self.client = module.Redis(host=address[0], port=address[1], **settings)

    def board(self, request):
        if "shards" in request:
            kind = redis_hot.AsyncSplitBoard if self.is_async else redis_hot.SplitBoard
            return kind(self.client, request["board"], request["shards"])
        kind = redis_hot.AsyncBoard if self.is_async else redis_hot.Board
        return kind(self.client, request["board"])

    async def pipeline(self, requests):
        kind = redis_hot.AsyncPipeline if self.is_async else redis_hot.Pipeline
        pipeline = kind(self.client.pipeline(transaction=False))
        pending = [
            getattr(pipeline.board(it["board"]), it["call"])(**arguments_of(it)) for it in requests
        ]
        await settled(pipeline.execute())
        return {"result": list(map(outcome, requests, pending))}

    async def answer(self, request):
        name = request["call"]
        if name == "pipeline":
            return await self.pipeline(request["calls"])
        if name == "start":
            work = self.answer(request["request"])
            self.started = asyncio.create_task(
                work if self.is_async else asyncio.to_thread(asyncio.run, work)
            )
            return {"result": None}
        if name == "join":
            return await self.started
        if name == "own_get":
            return {"result": await settled(self.client.get(request["board"]))}
        if name == "next":
            value = await anext(self.stream, None) if self.is_async else next(self.stream, None)
            return success(self.opening, value)
        if name == "close":
            return {"result": await self.stream.aclose() if self.is_async else self.stream.close()}
        method = getattr(self.board(request), name, None)
        if method is None:
            return {"error": "UNSUPPORTED"}
        arguments = arguments_of(request)
        if self.is_async and "cursor" in arguments:
            arguments["cursor"] = lambda: asyncio.to_thread(ask_for_cursor)
        result = await settled(method(**arguments))
        if name.startswith(("watch", "batches")) or "stepwise" in request:
            self.stream, self.opening, result = result, request, None
        elif inspect.isasyncgen(result):
            result = [value async for value in result]
        elif inspect.isgenerator(result):
            result = list(result)
        return success(request, result)


async def main():
    driver = Driver(*sys.argv[1:])
    await settled(driver.client)
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        try:
            reply = await driver.answer(request)
        except Exception as error:
            reply = failure(error) | ({"message": str(error)} if "explained" in request else {})
        print(json.dumps(reply), flush=True)


asyncio.run(main())
