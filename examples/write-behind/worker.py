"""Writes boards behind to PostgreSQL exactly once, or rebuilds them from it."""

import argparse
import logging
import os
import sys
from collections.abc import Callable

import psycopg
import redis

import database
from board import Board
from drain import Drainer, Settings
from rebuild import RebuildError, rebuild

# With the longest item and actor, the name still fits in an entry of a PostgreSQL index.
LONGEST_BOARD_NAME = 1024


def board_name(text: str) -> str:
    if len(text.encode()) > LONGEST_BOARD_NAME:
        raise argparse.ArgumentTypeError(f"longer than {LONGEST_BOARD_NAME} bytes")
    return text


def between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return kind(text)

    return number


def command_line() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("boards", nargs="+", type=board_name, metavar="BOARD")
    common.add_argument(
        "--redis",
        action="append",
        metavar="URL",
        help="once for each server that may be primary (default: $REDIS_URL, split at spaces)",
    )
    common.add_argument("--database", metavar="URL", help="(default: $DATABASE_URL)")

    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    drain = commands.add_parser("drain", parents=[common], help="copy changes until stopped")
    drain.add_argument(
        "--batch-rows",
        type=between(int, 1, 10_000),
        default=1000,
        metavar="N",
        help="the most rows in one transaction (default: %(default)s)",
    )
    drain.add_argument(
        "--interval",
        type=between(float, 0.001, 86_400),
        default=1.0,
        metavar="SECONDS",
        help="the pause after a batch that was not full (default: %(default)s)",
    )
    drain.add_argument(
        "--wait-replicas",
        type=between(int, 0, 100),
        default=0,
        metavar="N",
        help="apply a batch only once N replicas hold it, to survive a failover",
    )
    drain.add_argument(
        "--wait-aof",
        action="store_true",
        help="apply a batch only once it is in the primary's AOF, to survive a crash (Redis 7.2+)",
    )
    restore = commands.add_parser("rebuild", parents=[common], help="refill lost boards")
    restore.add_argument("--force", action="store_true", help="even if the board is not empty")
    return parser


def main() -> None:
    parser = command_line()
    arguments = parser.parse_args()
    redis_urls = arguments.redis or os.environ.get("REDIS_URL", "").split()
    database_url = arguments.database or os.environ.get("DATABASE_URL")
    if not redis_urls:
        parser.error("give --redis or set REDIS_URL")
    if not database_url:
        parser.error("give --database or set DATABASE_URL")
    try:
        boards = [Board(name, redis_urls) for name in arguments.boards]
    except ValueError as error:
        parser.error(str(error))

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    try:
        if arguments.command == "drain":
            settings = Settings(
                database_url,
                arguments.batch_rows,
                arguments.interval,
                arguments.wait_replicas,
                arguments.wait_aof,
            )
            Drainer(settings).run(boards)
        else:
            with database.connect(database_url) as connection:
                for board in boards:
                    rebuild(connection, board, arguments.force)
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn) as error:
        sys.exit(f"error: {error.diag.message_primary}. Load schema.sql first")
    except (psycopg.Error, redis.RedisError, RebuildError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
