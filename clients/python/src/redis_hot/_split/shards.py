"""Which shard has an item, and what the shards must agree on before a read."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from .._commands import Calls
from .._errors import NoBoardError
from .._plans import Call, Plan, together
from .._results import Info
from .layout import Layout

T = TypeVar("T")


def shard_of(item: bytes, shards: Sequence[T]) -> T:
    return shards[zlib.crc32(item) % len(shards)]


def by_shard(
    shards: Sequence[Calls],
    items: Sequence[bytes],
    ask: Callable[[Calls, list[int]], Call[list[T]]],
) -> Plan[list[T]]:
    """Ask each shard about the items at these indexes, and put the answers back in order."""
    indexes = defaultdict[Calls, list[int]](list)
    for index, item in enumerate(items):
        indexes[shard_of(item, shards)].append(index)
    answers = yield from together(ask(*share) for share in indexes.items())
    placed = dict(zip(chain(*indexes.values()), chain(*answers), strict=True))
    return [placed[index] for index in range(len(items))]


def settle(layout: Layout, shards: Sequence[Calls]) -> Plan[dict[str, Any]]:
    """Bring event clocks to the latest among them, and give the board's definition."""
    [first] = yield from _infos(layout, shards[:1])
    if first.definition["clock"] == "event":
        infos = yield from _infos(layout, shards)
        now = max(info.now for info in infos)
        behind = [shard for shard, info in zip(shards, infos, strict=True) if info.now < now]
        yield from together(shard.tick(now) for shard in behind)
    return first.definition


def _infos(layout: Layout, shards: Sequence[Calls]) -> Plan[list[Info]]:
    calls = [shard.info() for shard in shards]
    if layout.is_checked():
        with suppress(NoBoardError):
            infos = yield from together(calls)
            if all(info.defined for info in infos):
                return infos
    yield from layout.restore()
    return (yield from together(calls))
