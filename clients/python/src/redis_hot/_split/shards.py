"""Which shard has an item."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from .._commands import Calls

T = TypeVar("T")


def shard_of(item: bytes, shards: Sequence[T]) -> T:
    return shards[zlib.crc32(item) % len(shards)]


def deal(
    shards: Sequence[Calls], entries: Iterable[T], item_of: Callable[[T], bytes]
) -> dict[Calls, list[T]]:
    """Each shard's share of the entries. A shard that gets none is left out."""
    shares: dict[Calls, list[T]] = {}
    for entry in entries:
        shares.setdefault(shard_of(item_of(entry), shards), []).append(entry)
    return shares


def gather(
    shards: Sequence[Calls], items: Iterable[bytes], answers: Mapping[Calls, Iterable[T]]
) -> list[T]:
    """The shards' answers about their shares, put back in the order of the items."""
    remaining = {shard: iter(share) for shard, share in answers.items()}
    return [next(remaining[shard_of(item, shards)]) for item in items]
