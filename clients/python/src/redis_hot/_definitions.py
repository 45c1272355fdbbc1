"""What a client remembers of the boards that it has defined, so that it can define them again."""

import logging
from collections.abc import Iterable
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from ._commands import Calls, Key
from ._errors import NoBoardError, WrongTypeError, translate
from ._plans import Call, Plan, Send
from ._replies import nothing
from ._results import Info
from ._values import to_bytes, to_json

_log = logging.getLogger("redis_hot")


class Restorable(Protocol):
    def restore(self) -> Plan[None]:
        """Define the board again if it is lost, and otherwise note its present definition."""


KnownBoards = dict[bytes, Restorable]

_known_by_pool = WeakKeyDictionary[object, KnownBoards]()


def client_of(source: Any) -> Any:
    """An asyncio cluster pipeline keeps its client under a name that depends on the version."""
    return getattr(source, "cluster_client", None) or getattr(source, "_client", source)


def known_boards(client: Any) -> KnownBoards:
    """The boards by key, shared by a client, its pipelines and other clients on its pool."""
    client = client_of(client)
    pool = getattr(client, "connection_pool", None)
    if pool is None:
        # The asyncio manager allows no weak reference, but its pipelines have the client itself.
        pool = client.nodes_manager if hasattr(client.nodes_manager, "__weakref__") else client
    return _known_by_pool.setdefault(pool, {})


class DefinedBoard:
    """A board at one key."""

    def __init__(self, key: Key, definition: bytes) -> None:
        self._key, self._definition = key, definition

    def restore(self) -> Plan[None]:
        [info] = yield from look_at([self._key])
        if info and info.defined:
            # The server may have kept a higher version, or a time zone that was left out.
            self._definition = to_json(info.definition)
        else:
            yield from send_unguarded([define_if_lost(self._key, self._definition)])
            warn_of_loss(self._key)


def look_at(keys: Iterable[Key]) -> Plan[list[Info | None]]:
    """The information of each key, or None where the key holds no board."""
    calls = [Calls(key).info() for key in keys]
    replies = yield Send(calls, is_guarded=False)
    return [
        None if _is_absent(reply) else call.result(reply)
        for call, reply in zip(calls, replies, strict=True)
    ]


def _is_absent(reply: object) -> bool:
    return isinstance(reply, Exception) and isinstance(
        translate(reply), NoBoardError | WrongTypeError
    )


def define_if_lost(key: Key, definition: bytes) -> Call[None]:
    return Call(["HOT.DEFINE", key, definition, "NX"], nothing)


def send_unguarded(calls: list[Call[Any]]) -> Plan[None]:
    if calls:
        replies = yield Send(calls, is_guarded=False)
        for call, reply in zip(calls, replies, strict=True):
            call.result(reply)


def warn_of_loss(key: Key) -> None:
    _log.warning("the board %r was lost with its data, and has been defined again", key)


def key_of(call: Call[Any]) -> bytes:
    key = call.arguments[1]
    return to_bytes(key if isinstance(key, str | bytes) else str(key))
