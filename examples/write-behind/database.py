"""The PostgreSQL side: connecting, and applying a batch to the tables of schema.sql."""

from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import conninfo_to_dict

from board import Batch

Connection = psycopg.Connection[tuple[Any, ...]]

REMEMBERED_MS = 24 * 60 * 60 * 1000

SESSION_SETTINGS = """
    -- A frozen worker must not keep a board locked, nor a locked table keep a worker from stopping.
    SET idle_in_transaction_session_timeout = '60s';
    SET lock_timeout = '10s';
    -- Under a stricter level, the worker that waited for a board's row would fail, not skip.
    SET default_transaction_isolation = 'read committed';
    -- An acknowledged batch is gone from Redis, so its commit must be on disk.
    SELECT set_config('synchronous_commit', 'local', false)
    WHERE current_setting('synchronous_commit') = 'off';
"""

FIND_BATCH = """
    SELECT 1 FROM hot_applied
    WHERE board = %(board)s AND batch = %(batch)s AND (digest = %(digest)s OR digest IS NULL)
"""
# Locks the board's row until the commit, so that workers holding the same batch take turns.
CLAIM_BOARD = """
    INSERT INTO hot_batches AS stored (board, batch, revision)
    VALUES (%(board)s, %(batch)s, %(revision)s + 1)
    ON CONFLICT (board) DO UPDATE SET batch = excluded.batch, revision = excluded.revision
    WHERE stored.revision = %(revision)s
"""
# A board's ids rise, so any from this one up are from a past that it has lost, and may be reused.
FORGET_BATCHES = """
    DELETE FROM hot_applied
    WHERE board = %(board)s AND (batch >= %(batch)s OR batch < %(oldest)s)
"""
RECORD_BATCH = """
    INSERT INTO hot_applied (board, batch, digest) VALUES (%(board)s, %(batch)s, %(digest)s)
"""
ADD_COUNTS = """
    INSERT INTO hot_counts AS stored (board, signal, item, total)
    SELECT %s, * FROM unnest(%s::text[], %s::bytea[], %s::numeric[])
    ON CONFLICT (board, signal, item) DO UPDATE SET total = stored.total + excluded.total
"""
SET_STATES = """
    INSERT INTO hot_states (board, signal, item, actor, rating)
    SELECT %s, * FROM unnest(%s::text[], %s::bytea[], %s::bytea[], %s::float8[])
    ON CONFLICT (board, signal, item, actor) DO UPDATE SET rating = excluded.rating
"""
DELETE_STATES = """
    DELETE FROM hot_states
    WHERE board = %s
    AND (signal, item, actor) IN (SELECT * FROM unnest(%s::text[], %s::bytea[], %s::bytea[]))
"""


class Progress(NamedTuple):
    """A board's row in hot_batches."""

    batch: int = 0
    revision: int = 0


class Outcome(StrEnum):
    APPLIED = "applied"
    SKIPPED = "skipped"
    OVERTAKEN = "overtaken"


def connect(url: str) -> Connection:
    # Without these, a database that vanished from the network would be waited for indefinitely.
    defaults = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
    settings: dict[str, Any] = defaults | conninfo_to_dict(url)
    connection = psycopg.connect(autocommit=True, **settings)
    connection.execute(SESSION_SETTINGS)
    return connection


def progress(connection: Connection, board: str) -> Progress:
    query = "SELECT batch, revision FROM hot_batches WHERE board = %s"
    return Progress(*connection.execute(query, (board,)).fetchone() or ())


def apply(connection: Connection, board: str, batch: Batch, before_drain: Progress) -> Outcome:
    """Commit a batch's rows along with a record of it, unless that has been done.

    OVERTAKEN means that another batch was applied after `before_drain` was read. This one may then
    be new or too old to be on record, and only draining again can tell.
    """
    record = {
        "board": board,
        "batch": batch.id,
        "digest": batch.digest(),
        "revision": before_drain.revision,
        "oldest": batch.id - REMEMBERED_MS,
    }

    def is_on_record() -> bool:
        return connection.execute(FIND_BATCH, record).rowcount > 0

    with connection.transaction():
        if is_on_record():
            return Outcome.SKIPPED
        if connection.execute(CLAIM_BOARD, record).rowcount == 0:
            return Outcome.SKIPPED if is_on_record() else Outcome.OVERTAKEN
        connection.execute(FORGET_BATCHES, record)
        connection.execute(RECORD_BATCH, record)
        _write_rows(connection, board, batch)
    return Outcome.APPLIED


def _write_rows(connection: Connection, board: str, batch: Batch) -> None:
    standing: list[tuple[object, ...]] = []
    undone: list[tuple[object, ...]] = []
    for signal, item, actor, state in batch.states:
        key = (signal.decode(), item, actor)
        if isinstance(state, float):
            standing.append((*key, state))
        elif state:
            standing.append((*key, None))
        else:
            undone.append(key)
    counts: list[tuple[object, ...]] = [
        (signal.decode(), item, Decimal(delta.decode() if isinstance(delta, bytes) else delta))
        for signal, item, delta in batch.counts
    ]
    _write(connection, ADD_COUNTS, board, counts)
    _write(connection, SET_STATES, board, standing)
    _write(connection, DELETE_STATES, board, undone)


def _write(
    connection: Connection, statement: str, board: str, rows: list[tuple[object, ...]]
) -> None:
    if rows:
        columns = [list(column) for column in zip(*rows, strict=True)]
        connection.execute(statement, (board, *columns))
