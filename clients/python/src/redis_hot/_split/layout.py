"""Checks that a split board has as many shards as it is opened with, and creates them together.

Each shard's definition says which shard of how many it is. So any one shard proves the number,
and the missing ones can be defined from it: after a loss, or while another client creates them.
"""

import json
from collections.abc import Sequence
from typing import Any

from .._commands import Calls, Definition
from .._definitions import KnownBoards, define_if_lost, look_at, send_unguarded, warn_of_loss
from .._errors import HotError, NoBoardError, translate
from .._plans import Plan, Send
from .._results import Info
from .._values import to_bytes, to_json

Found = Sequence[Info | None]


class Layout:
    def __init__(self, known: KnownBoards, name: str, count: int) -> None:
        if count < 1:
            raise ValueError("a board needs at least one shard")
        self.keys = [f"{name}:{index}" for index in range(count)]
        self._known, self._name, self._first_key = known, name, to_bytes(self.keys[0])
        self._last_seen: dict[str, Any] | None = None

    def is_checked(self) -> bool:
        return self._checked() is not None

    def open(self, may_create: bool) -> Plan[None]:
        """Check the shards. A first write creates all of them, with the default definition."""
        found = yield from self._survey()
        if may_create and not any(found):
            yield from self._ask_leave_to_create()
        yield from self._complete(found, {} if may_create else None)

    def restore(self) -> Plan[None]:
        layout = self._checked() or self
        yield from layout._complete((yield from layout._survey()), layout._last_seen)

    def define(self, definition: Definition, force: bool) -> Plan[None]:
        wanted = _parsed(definition)
        found = yield from (self._checked() or self)._survey()
        # Only FORCE may discard what writes have put into default boards.
        if not any(found) or any(map(_is_defined, found)):
            yield from self._complete(found, wanted)
        yield from send_unguarded(
            [
                Calls(key).define(self._for_shard(index, wanted), force=force)
                for index, key in enumerate(self.keys)
            ]
        )
        yield from self.restore()

    def _checked(self) -> "Layout | None":
        """The layout that this client has already checked, perhaps for another handle."""
        known = self._known.get(self._first_key)
        return known if isinstance(known, Layout) and len(known.keys) == len(self.keys) else None

    def _survey(self) -> Plan[Found]:
        count = len(self.keys)
        next_key = f"{self._name}:{count}"
        infos = yield from look_at([*self.keys, next_key])
        # An empty default board says nothing about the number of shards.
        *found, beyond = (it if it and (it.defined or it.items) else None for it in infos)
        places = [it and it.definition.get("shard") for it in found]
        for index, place in enumerate(places):
            if place and place != {"index": index, "of": count}:
                raise self._mismatch(
                    f"{self.keys[index]} is shard {place['index']} of {place['of']}"
                )
        if beyond:
            raise self._mismatch(f"{next_key} exists too")
        if any(found) and not all(found) and not any(places) and self._last_seen is None:
            raise self._mismatch(
                f"{self.keys[found.index(None)]} is missing. If the number is right,"
                ' define that key with its "shard"'
            )
        return found

    def _mismatch(self, cause: str) -> HotError:
        return HotError(f"{self._name} is opened with {len(self.keys)} shards, but {cause}")

    def _ask_leave_to_create(self) -> Plan[None]:
        """A write that stores nothing gets NOBOARD from a server with `hot.auto-create no`."""
        probe = Calls(self.keys[0]).set("redis-hot:probe", available=True)
        [reply] = yield Send([probe], is_guarded=False)
        if isinstance(reply, Exception) and isinstance(error := translate(reply), NoBoardError):
            raise error

    def _complete(self, found: Found, if_none: dict[str, Any] | None) -> Plan[None]:
        """Define the lost shards like the others, or by `if_none` if there are no others."""
        lost = [index for index, info in enumerate(found) if not _is_defined(info)]
        was_in_use = self._last_seen is not None or any(it and it.items for it in found)
        if len(lost) == len(found):
            if if_none is None:
                return
            # Of two clients that start at once, the one that gets the first shard decides.
            yield from self._define_if_lost([0], if_none)
            found = yield from self._survey()
        definitions = [info.definition for info in found if info and info.defined]
        newest = max(definitions, key=lambda it: int(it["version"]), default=if_none or {})
        yield from self._define_if_lost(lost, newest)
        for index in lost if was_in_use else ():
            warn_of_loss(self.keys[index])
        self._last_seen = newest
        self._known.update(dict.fromkeys(map(to_bytes, self.keys), self))

    def _define_if_lost(self, indexes: list[int], definition: dict[str, Any]) -> Plan[None]:
        return send_unguarded(
            [
                define_if_lost(self.keys[index], to_json(self._for_shard(index, definition)))
                for index in indexes
            ]
        )

    def _for_shard(self, index: int, definition: dict[str, Any]) -> dict[str, Any]:
        return definition | {"shard": {"index": index, "of": len(self.keys)}}


def _is_defined(info: Info | None) -> bool:
    return info is not None and info.defined


def _parsed(definition: Definition) -> dict[str, Any]:
    try:
        parsed = json.loads(definition) if isinstance(definition, str) else dict(definition)
    except json.JSONDecodeError as error:
        raise HotError(f"the definition is not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise HotError("the definition must be a JSON object")
    return parsed
