"""redis-py with asyncio. Run: REDIS_URL=redis://127.0.0.1:6379 python with_asyncio.py"""

import asyncio
import json
import os
import time

import redis.asyncio as redis

DEFINITION = {"windows": {"24h": {"kind": "sliding", "length": "24h", "step": "1h"}}}


async def main() -> None:
    url = os.environ["REDIS_URL"]
    async with redis.Redis.from_url(url, protocol=3, decode_responses=True) as client:
        await client.execute_command("HOT.DEFINE", "products", json.dumps(DEFINITION))

        await asyncio.gather(
            client.execute_command("HOT.VIEW", "products", "kettle", "user:1"),
            client.execute_command("HOT.VIEW", "products", "teapot", "user:2"),
        )
        # The ID makes a retry harmless, even one that arrives after an unlike.
        like = ("HOT.LIKE", "products", "kettle", "user:1", "ID", "request-7")
        print(f"like counted: {await client.execute_command(*like)}")

        for row in await client.execute_command("HOT.TOP", "products", 5, "FOR", "user:1"):
            liked = row["mine"]["like"]
            print(f"{row['rank']}. {row['item']} score={row['score']:g} liked={liked}")

        yesterday = int(time.time() * 1000) - 86_400_000
        try:
            await client.execute_command("HOT.VIEW", "products", "mug", "user:3", "AT", yesterday)
        except redis.ResponseError as error:
            if error.status_code != "LATE":
                raise
            print("late view dropped")

        # With OUTCOMES, a refused event (here, one with no item) is a string like the others.
        events = ("teapot", "user:3", "teapot", "user:3", "", "user:3")
        batch = ("HOT.MADD", "products", "view", 3, *events, "OUTCOMES")
        outcomes = await client.execute_command(*batch)
        print("batch:", *(outcome.split()[0] for outcome in outcomes))


asyncio.run(main())
