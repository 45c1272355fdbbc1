"""The loops that have a connection of their own, and outlive it."""

import logging
import math
import time
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from redis import exceptions

from ._commands import Calls, Key
from ._errors import first_word
from ._plans import Call, Give, Pause, SendAlone, Stream
from ._replies import optional
from ._results import Batch, Update

T = TypeVar("T")

_log = logging.getLogger("redis_hot")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_DRAIN_PATIENCE = 10.0
_REPLICA_WAIT_MS = 1000
_PASSING_ERRORS = (
    exceptions.AskError,
    exceptions.ClusterDownError,
    exceptions.ConnectionError,
    exceptions.ReadOnlyError,
    exceptions.RedisClusterException,
    exceptions.TimeoutError,
    exceptions.TryAgainError,
)


class _InterruptedError(Exception):
    """The call may or may not have run, and the next will be on a new connection."""


class _Line:
    def __init__(self, key: Key, patience: float) -> None:
        self._key, self._patience = key, patience
        self._pause = _FIRST_PAUSE

    def send(self, call: Call[T]) -> Generator[SendAlone | Pause, Any, T]:
        reply = yield SendAlone(self._key, call, self._patience)
        if isinstance(reply, Exception) and _will_pass(reply):
            _log.warning("%s on %r will be tried again: %s", call.arguments[0], self._key, reply)
            yield Pause(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            raise _InterruptedError
        self._pause = _FIRST_PAUSE
        return call.result(reply)


def _will_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.AuthenticationError):
        return False
    return isinstance(error, _PASSING_ERRORS) or first_word(error) in {"BUSY", "UNBLOCKED"}


def updates(
    key: Key,
    top: Callable[..., Call[list[T]]],
    count: int,
    *,
    etag: str = "0",
    timeout: float | None = None,
    poll: float = 10,
    **options: Any,
) -> Stream[Update[T]]:
    if poll <= 0:
        raise ValueError("poll must be above 0")
    page = top(count, **options)
    decode = optional(lambda reply: Update(reply[0].decode(), page.decode(reply[1])))
    line, quiet = _Line(key, 2 * poll), math.inf if timeout is None else timeout
    deadline = time.monotonic() + quiet
    while True:
        # To the server, 0 is for ever.
        wait = max(1, round(1000 * min(poll, deadline - time.monotonic())))
        call = Call(["HOT.BTOP", key, etag, wait, *page.arguments[2:]], decode)
        try:
            update = yield from line.send(call)
        except _InterruptedError:
            update = None
        if update:
            etag = update.etag
            yield Give([update])
            deadline = time.monotonic() + quiet
        elif time.monotonic() >= deadline:
            return


def batches(
    key: Key, count: int, interval: float, replicas: int, until_empty: bool
) -> Stream[Batch]:
    board, line = Calls(key), _Line(key, _DRAIN_PATIENCE)
    copies = Call(["WAIT", replicas, _REPLICA_WAIT_MS], int)
    while True:
        # After a failover the same id may name other rows, so any interruption starts over.
        try:
            batch = yield from line.send(board.drain(count))
            if batch and replicas and (yield from line.send(copies)) < replicas:
                _log.warning("batch %d of %r has not reached %d replicas", batch.id, key, replicas)
                continue
            if batch:
                yield Give([batch])
                yield from line.send(board.ack(batch.id))
        except _InterruptedError:
            continue
        if until_empty:
            if not batch:
                return
        elif not batch or len(batch.counts) + len(batch.states) < count:
            yield Pause(interval)
