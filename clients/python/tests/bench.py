"""Times each typed call against redis-py's raw one. scripts/bench-clients runs it."""

import asyncio
import random
import statistics
import sys
import time

import redis
import redis.asyncio

from redis_hot import AsyncBoard, Board

SECONDS, CALLS_A_ROUND = 3, 20


def pairs(client, board):
    send = client.execute_command

    def event():
        return f"item:{random.randrange(1000)}", f"user:{random.randrange(10**6)}"

    tokens = iter([random.randbytes(6).hex() for _ in range(300_000)])
    return {
        "view": (
            lambda: send("HOT.VIEW", "bench", *event(), "RETRY", next(tokens)),
            lambda: board.view(*event()),
        ),
        "top": (lambda: send("HOT.TOP", "bench", 10), lambda: board.top(10)),
        "top_with_details": (
            lambda: send("HOT.TOP", "bench", 10, "DETAILS", "FOR", "user:1"),
            lambda: board.top_with_details(10, viewer="user:1"),
        ),
    }


async def main(library, port):
    is_async = "asyncio" in library
    client = (redis.asyncio if is_async else redis).Redis(host="127.0.0.1", port=int(port))

    async def seconds_a_call(call):
        start = time.perf_counter()
        for _ in range(CALLS_A_ROUND):
            await call() if is_async else call()
        return (time.perf_counter() - start) / CALLS_A_ROUND

    board = (AsyncBoard if is_async else Board)(client, "bench")
    for name, (raw, typed) in pairs(client, board).items():
        rounds, end = [], time.monotonic() + SECONDS
        while time.monotonic() < end:
            rounds.append((await seconds_a_call(raw), await seconds_a_call(typed)))
        raw_time = statistics.median(first for first, _ in rounds)
        ratio = statistics.median(second / first for first, second in rounds)
        print(f"{name} {raw_time * 1e6:.1f} {ratio:.3f}")


asyncio.run(main(*sys.argv[1:]))
