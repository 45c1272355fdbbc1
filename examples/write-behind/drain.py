"""Moves batches from boards to the database until it is told to stop."""

import logging
import random
import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass

import psycopg
import redis

import database
from board import Board
from database import Outcome

FIRST_RETRY_SECONDS = 0.1
LONGEST_RETRY_SECONDS = 10.0
STOP_CHECK_SECONDS = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    database_url: str
    batch_rows: int
    interval_seconds: float
    wait_replicas: int
    wait_aof: bool


@dataclass
class Turn:
    """Each board backs off by itself, so that a broken one does not hold up the others."""

    board: Board
    due: float = 0.0
    retry_seconds: float = FIRST_RETRY_SECONDS


class Drainer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connection: database.Connection | None = None
        self._stopping = False

    def run(self, boards: Sequence[Board]) -> None:
        """Returns after SIGTERM or SIGINT, once the batch in hand is finished."""
        signal.signal(signal.SIGTERM, self._stop)
        signal.signal(signal.SIGINT, self._stop)
        log.info("draining %s", ", ".join(board.name for board in boards))
        turns = [Turn(board) for board in boards]
        while not self._stopping:
            turn = min(turns, key=lambda turn: turn.due)
            if (idle := turn.due - time.monotonic()) > 0:
                time.sleep(min(idle, STOP_CHECK_SECONDS))
            else:
                pause = self._take(turn)
                turn.due = time.monotonic() + pause
        if self._connection:
            self._connection.close()
        log.info("stopped")

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _take(self, turn: Turn) -> float:
        """Move one batch, and return the seconds until this board's next turn."""
        try:
            has_more = self._move_batch(turn.board)
        except redis.RedisError as error:
            # A deposed primary may still answer, with no board or no replicas.
            turn.board.use_next_server()
            return _back_off(turn, "Redis", error)
        except (psycopg.OperationalError, psycopg.InternalError) as error:
            # InternalError covers a database that a failover has made read-only.
            if self._connection:
                self._connection.close()
            self._connection = None
            return _back_off(turn, "PostgreSQL", error)
        turn.retry_seconds = FIRST_RETRY_SECONDS
        return 0 if has_more else self._settings.interval_seconds

    def _move_batch(self, board: Board) -> bool:
        """Returns whether the board should be drained again at once."""
        settings = self._settings
        if self._connection is None:
            self._connection = database.connect(settings.database_url)
        before = database.progress(self._connection, board.name)
        batch = board.drain(settings.batch_rows, settings.wait_replicas, settings.wait_aof)
        if batch is None:
            return False
        outcome = database.apply(self._connection, board.name, batch, before)
        if batch.id < before.batch or (batch.id == before.batch and outcome is Outcome.APPLIED):
            log.warning(
                "%s: batch %d came after batch %d: Redis or its clock went back",
                board.name,
                batch.id,
                before.batch,
            )
        if outcome is not Outcome.OVERTAKEN:
            board.acknowledge(batch)
        log.info(
            "%s: batch %d %s, counts=%d states=%d pending=%d",
            board.name,
            batch.id,
            outcome,
            len(batch.counts),
            len(batch.states),
            board.info()[b"pending"],
        )
        is_full = len(batch.counts) + len(batch.states) >= settings.batch_rows
        return is_full or outcome is Outcome.OVERTAKEN


def _back_off(turn: Turn, source: str, error: Exception) -> float:
    pause = turn.retry_seconds * random.uniform(0.5, 1)
    turn.retry_seconds = min(2 * turn.retry_seconds, LONGEST_RETRY_SECONDS)
    cause = " ".join(str(error).split())
    log.warning("%s: retrying in %.2f s after %s error: %s", turn.board.name, pause, source, cause)
    return pause
