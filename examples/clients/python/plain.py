"""redis-py. Run: REDIS_URL=redis://127.0.0.1:6379 python plain.py"""

import json
import os
import time

import redis

DEFINITION = {"windows": {"24h": {"kind": "sliding", "length": "24h", "step": "1h"}}}

# With protocol 3, details arrive as dicts and scores as floats.
with redis.Redis.from_url(os.environ["REDIS_URL"], protocol=3, decode_responses=True) as client:
    client.execute_command("HOT.DEFINE", "products", json.dumps(DEFINITION))

    client.execute_command("HOT.VIEW", "products", "kettle", "user:1")
    client.execute_command("HOT.VIEW", "products", "teapot", "user:2")
    # The ID makes a retry harmless, even one that arrives after an unlike.
    counted = client.execute_command("HOT.LIKE", "products", "kettle", "user:1", "ID", "request-7")
    print(f"like counted: {counted}")

    for row in client.execute_command("HOT.TOP", "products", 5, "FOR", "user:1"):
        print(f"{row['rank']}. {row['item']} score={row['score']:g} liked={row['mine']['like']}")

    yesterday = int(time.time() * 1000) - 86_400_000
    try:
        client.execute_command("HOT.VIEW", "products", "kettle", "user:3", "AT", yesterday)
    except redis.ResponseError as error:
        if error.status_code != "LATE":
            raise
        print("late view dropped")

    # With OUTCOMES, a refused event (here, one with no item) is a string like the others.
    events = ("teapot", "user:3", "teapot", "user:3", "", "user:3")
    outcomes = client.execute_command("HOT.MADD", "products", "view", 3, *events, "OUTCOMES")
    print("batch:", *(outcome.split()[0] for outcome in outcomes))
