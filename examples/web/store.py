"""The connection to Redis, which can say what it sent."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.connection import AbstractConnection

from redis_hot import AsyncBoard

VISITOR = "you"  # A real shop takes this from the session.
BOT = "bot"
PATIENCE_SECONDS = 3

_sent: ContextVar[list[str] | None] = ContextVar("sent", default=None)


@contextmanager
def recording() -> Iterator[list[str]]:
    """Collects the module's commands that this task sends, as one would type them."""
    sent: list[str] = []
    token = _sent.set(sent)
    try:
        yield sent
    finally:
        _sent.reset(token)


class _Recorder(AbstractConnection):
    def pack_command(self, *arguments: Any) -> list[bytes]:
        words = [
            word.decode(errors="replace") if isinstance(word, bytes) else str(word)
            for word in arguments
        ]
        if (sent := _sent.get()) is not None and words[0].startswith("HOT."):
            sent.append(shlex.join(words))
        return super().pack_command(*arguments)


client = Redis.from_url(
    os.environ["REDIS_URL"],
    socket_timeout=PATIENCE_SECONDS,
    socket_connect_timeout=PATIENCE_SECONDS,
)
# The URL has chosen between TCP, TLS and a Unix socket. Whichever it is, record it.
_pool = client.connection_pool
_pool.connection_class = type("Recorded", (_Recorder, _pool.connection_class), {})

board = AsyncBoard(client, "products")
