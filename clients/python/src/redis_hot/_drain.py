"""The loop over HOT.DRAIN."""

import logging
from collections.abc import Callable, Generator
from typing import Any

from ._commands import Calls, Key
from ._errors import StaleError
from ._line import Line, LineLostError
from ._plans import Ask, Call, Give, Pause, SendAlone, Stream
from ._results import Batch

_log = logging.getLogger("redis_hot")

_PATIENCE = 10.0
_REPLICA_WAIT_MS = 1000


class Drain:
    def __init__(
        self, key: Key, count: int, interval: float, replicas: int, until_empty: bool
    ) -> None:
        self._board, self._line = Calls(key), Line(key, _PATIENCE)
        self._count, self._interval = count, interval
        self._replicas, self._until_empty = replicas, until_empty

    def batches(self, read_cursor: Callable[[], object] | None) -> Stream[Batch]:
        given: Batch | None = None
        while True:
            after = yield from _stored(read_cursor)
            was_left, given = given and after == given.after != given.cursor, None
            if was_left:
                # The batch was not committed and will come again, which must not be a busy loop.
                yield Pause(self._interval)
                continue
            try:
                batch = yield from self._line.send(self._board.drain(self._count, after=after))
                if batch and not (yield from self._is_replicated(batch)):
                    continue
                if batch:
                    yield Give([given := batch])
                if batch and after is None:
                    yield from self._line.send(self._board.ack(batch.id))
            except LineLostError:
                # After a failover the same id may name other rows, so no ACK crosses connections.
                continue
            except StaleError:
                # All is well if another consumer has moved the cursor since it was read.
                if (yield from _stored(read_cursor)) == after:
                    raise
                continue
            if self._until_empty:
                if not batch:
                    return
            elif not batch or 0 < len(batch.counts) + len(batch.states) < self._count:
                yield Pause(self._interval)

    def _is_replicated(self, batch: Batch) -> Generator[SendAlone | Pause, Any, bool]:
        replicas, copies = self._replicas, Call(["WAIT", self._replicas, _REPLICA_WAIT_MS], int)
        if not replicas or (yield from self._line.send(copies)) >= replicas:
            return True
        key = self._board.key
        _log.warning("batch %d of %r has not reached %d replicas", batch.id, key, replicas)
        return False


def _stored(read_cursor: Callable[[], object] | None) -> Generator[Ask, Any, str | None]:
    if read_cursor is None:
        return None
    cursor = yield Ask(read_cursor)
    # Taken for "0", a missing cursor would bring the same batch again and again.
    if not isinstance(cursor, str):
        raise TypeError(f'the stored cursor must be a str, "0" at first, and not {cursor!r}')
    return cursor
