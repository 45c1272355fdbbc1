"""A stream's connection of its own, which is made again after each passing failure."""

import logging
from collections.abc import Generator
from typing import Any, TypeVar

from redis import exceptions

from ._commands import Key
from ._errors import first_word
from ._plans import Call, Pause, SendAlone

T = TypeVar("T")

_log = logging.getLogger("redis_hot")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_PASSING_ERRORS = (
    exceptions.AskError,
    exceptions.ClusterDownError,
    exceptions.ConnectionError,
    exceptions.ReadOnlyError,
    exceptions.RedisClusterException,
    exceptions.TimeoutError,
    exceptions.TryAgainError,
)


class LineLostError(Exception):
    """The call may or may not have run, and the next will be on a new connection."""


class Line:
    def __init__(self, key: Key, patience: float) -> None:
        self._key, self._patience = key, patience
        self._pause = _FIRST_PAUSE

    def send(self, call: Call[T]) -> Generator[SendAlone | Pause, Any, T]:
        reply = yield SendAlone(self._key, call, self._patience)
        if isinstance(reply, Exception) and _will_pass(reply):
            _log.warning("%s on %r will be tried again: %s", call.arguments[0], self._key, reply)
            yield Pause(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            raise LineLostError
        self._pause = _FIRST_PAUSE
        return call.result(reply)


def _will_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.AuthenticationError):
        return False
    return isinstance(error, _PASSING_ERRORS) or first_word(error) in {"BUSY", "UNBLOCKED"}
