"""Simulated visitors, whose tastes differ and shift. They set the shop up when it is missing."""

import argparse
import os
import random
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import redis

from catalogue import PRODUCTS
from countries import FAVOURITE_CATEGORY, Country, taste
from redis_hot import Board, Pipeline, QueuedBoard

BOARD = "products"
VISITS_A_SECOND = 12  # From each country.
HISTORY_SECONDS = 600


def queue_visits(queue: QueuedBoard, count: int, at: datetime | None = None) -> None:
    for country in FAVOURITE_CATEGORY:
        queue_visits_from(country, queue, count, at)


def queue_visits_from(
    country: Country, queue: QueuedBoard, count: int, at: datetime | None
) -> None:
    when = (at or datetime.now(UTC)).timestamp()
    pulls = [product.pull(when) * taste(country, product.category) for product in PRODUCTS]
    products = random.choices(PRODUCTS, pulls, k=count)
    visits = [(product, f"user:{country}:{random.randrange(125_000)}") for product in products]
    likes = [(product, who) for product, who in visits if random.random() < product.like_rate]
    for signal, events in [("view", visits), ("like", likes)]:
        pairs = [(product.item, who) for product, who in events]
        queue.madd(signal, pairs, at=at, segments={"country": country})


def queue_yesterday(queue: QueuedBoard, at: datetime) -> None:
    """Today's ranks need these views to have moved from."""
    for country in FAVOURITE_CATEGORY:
        segments = {"country": country}
        for product in PRODUCTS:
            usual = 250 * product.fame * taste(country, product.category)
            views = round(usual * random.uniform(0.7, 1.3))
            queue.add("view", product.item, "", views, at=at, backfill=True, segments=segments)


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
        queue_yesterday(queue, now - timedelta(days=1))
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
