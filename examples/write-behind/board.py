"""The Redis side: one board, on whichever server is its primary now."""

import hashlib
import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import redis
from redis.connection import ConnectionInterface, parse_url
from redis.exceptions import MovedError, ReadOnlyError

WAIT_MS = 2000
TIMEOUT_SECONDS = 10

Command = Sequence[str | bytes | int | float]

log = logging.getLogger(__name__)


class NotDurableError(redis.RedisError):
    """A batch has not reached the replicas or the disk, so it must not be applied yet."""


@dataclass(frozen=True)
class Batch:
    id: int
    # The delta is a decimal string for a signal with decimals.
    counts: list[tuple[bytes, bytes, int | bytes]]
    # The state is an int for a toggle, and a float or None for a rating.
    states: list[tuple[bytes, bytes, bytes, int | float | None]]

    def digest(self) -> bytes:
        """Tells apart batches that share an id, as they can once a board has lost its past."""
        rows = sorted(repr(tuple(row)) for row in [*self.counts, *self.states])
        return hashlib.sha256("".join(rows).encode()).digest()


class Board:
    def __init__(self, name: str, urls: Sequence[str]) -> None:
        self.name = name
        self._servers = deque(parse_url(url) for url in urls)
        self._connection = _connection(self._servers[0])
        self._has_warned_of_config = False

    def drain(self, rows: int, replicas: int, aof: bool) -> Batch | None:
        """The open batch, once `replicas` replicas and, if asked, the AOF hold it."""
        commands: list[Command] = [("HOT.DRAIN", self.name, "COUNT", rows)]
        if replicas:
            commands.append(("WAIT", replicas, WAIT_MS))
        if aof:
            commands.append(("WAITAOF", 1, 0, WAIT_MS))
        # One pipeline, because a WAIT vouches only for writes made on its own connection.
        reply, *waits = self.call(*commands)
        if reply is None:
            return None
        if replicas and waits[0] < replicas:
            raise NotDurableError(f"the batch has reached {waits[0]} of {replicas} replicas")
        if aof:
            self._require_fsync()
            if waits[-1][0] < 1:
                raise NotDurableError("the batch has not reached the disk")
        return Batch(reply[b"batch"], reply[b"counts"], reply[b"states"])

    def _require_fsync(self) -> None:
        [settings] = self._send_here([("CONFIG", "GET", "appendfsync")])
        if isinstance(settings, dict):
            if settings.get(b"appendfsync") == b"no":
                raise NotDurableError(
                    "--wait-aof promises nothing under the server's appendfsync no"
                )
        elif not self._has_warned_of_config:
            log.warning("%s: cannot check appendfsync for --wait-aof: %s", self.name, settings)
            self._has_warned_of_config = True

    def acknowledge(self, batch: Batch) -> None:
        """Close the batch, on the connection that drained it.

        After a failover or a restart its id may stand for other rows, so this is never sent again.
        """
        _raise_any_error(self._send_here([("HOT.ACK", self.name, batch.id)]))

    def info(self) -> dict[bytes, Any]:
        return dict(self.call(("HOT.INFO", self.name))[0])

    def call(self, *commands: Command) -> list[Any]:
        """Like `send`, but raises the first error among the replies."""
        return _raise_any_error(self.send(commands))

    def send(self, commands: Sequence[Command]) -> list[Any]:
        """Pipeline commands to the primary. They must be safe to repeat on the next server."""
        for _ in range(2 * len(self._servers)):  # Each server, and the node that it redirects to.
            try:
                return self._send_here(commands)
            except MovedError as moved:
                self._use(self._servers[0] | {"host": moved.host, "port": moved.port})
            except (redis.ConnectionError, redis.TimeoutError, ReadOnlyError):
                self.use_next_server()
        return self._send_here(commands)

    def use_next_server(self) -> None:
        self._servers.rotate(-1)
        self._use(self._servers[0])

    def _use(self, server: dict[str, Any]) -> None:
        self._connection.disconnect()
        self._connection = _connection(server)

    def _send_here(self, commands: Sequence[Command]) -> list[Any]:
        packed = self._connection.pack_commands(commands)
        self._connection.send_packed_command(packed, check_health=False)
        replies = [self._read_reply() for _ in commands]
        for reply in replies:
            if isinstance(reply, MovedError | ReadOnlyError):
                raise reply
        return replies

    def _read_reply(self) -> Any:
        try:
            return self._connection.read_response()
        except redis.ResponseError as error:
            return error


def _raise_any_error(replies: list[Any]) -> list[Any]:
    for reply in replies:
        if isinstance(reply, redis.RedisError):
            raise reply
    return replies


def _connection(server: dict[str, Any]) -> ConnectionInterface:
    """A bare connection, because a client would replace a dropped one without a sign."""
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    # Only RESP3 tells a toggle's 0, which is off, from a rating of 0.
    settings: dict[str, Any] = timeouts | server | {"protocol": 3}
    return redis.ConnectionPool(**settings).make_connection()
