"""Simulated visitors, whose tastes keep shifting. They set the shop up whenever it is missing."""

import argparse
import os
import random
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import redis

from catalogue import PRODUCTS
from redis_hot import Board, Pipeline, QueuedBoard

BOARD = "products"
VISITS_A_SECOND = 40
HISTORY_SECONDS = 600


def queue_visits(queue: QueuedBoard, count: int, at: datetime | None = None) -> None:
    when = (at or datetime.now(UTC)).timestamp()
    products = random.choices(PRODUCTS, [product.pull(when) for product in PRODUCTS], k=count)
    visits = [(product, f"user:{random.randrange(500_000)}") for product in products]
    likes = [(product, who) for product, who in visits if random.random() < product.like_rate]
    for signal, events in [("view", visits), ("like", likes)]:
        queue.madd(signal, [(product.item, who) for product, who in events], at=at)


def set_up_if_missing(client: redis.Redis) -> None:
    board = Board(client, BOARD)
    sample = board.get(PRODUCTS[0].item)
    if sample and sample.data == PRODUCTS[0].data:
        return
    board.define(Path(__file__).with_name("board.json").read_text())
    now = board.tick()
    # A transaction, so that the shop is never left half stocked.
    with Pipeline(client.pipeline(transaction=True)) as pipeline:
        queue = pipeline.board(BOARD)
        for product in PRODUCTS:
            queue.set(product.item, tags=[product.category], data=product.data)
            # A yesterday, for today's ranks to have moved from.
            views = round(1000 * product.fame * random.uniform(0.7, 1.3))
            queue.add("view", product.item, "", views, at=now - timedelta(days=1), backfill=True)
        for seconds_ago in range(HISTORY_SECONDS, 0, -1):
            queue_visits(queue, VISITS_A_SECOND, now - timedelta(seconds=seconds_ago))


def visit_for_ever(client: redis.Redis) -> None:
    while True:
        try:
            set_up_if_missing(client)
            with Pipeline(client.pipeline(transaction=False)) as pipeline:
                queue_visits(pipeline.board(BOARD), VISITS_A_SECOND // 4)
            time.sleep(0.25)
        except redis.RedisError as error:
            print(f"The visitors will try again: {error}", file=sys.stderr)
            time.sleep(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--set-up", action="store_true", help="create the board with some history, and exit"
    )
    arguments = parser.parse_args()
    client = redis.Redis.from_url(os.environ["REDIS_URL"], socket_timeout=30)
    if arguments.set_up:
        set_up_if_missing(client)
    else:
        visit_for_ever(client)


if __name__ == "__main__":
    main()
