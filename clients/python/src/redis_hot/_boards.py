"""The commands, each on its runner."""

import redis
import redis.asyncio

from ._asyncio import Awaiting
from ._blocking import Blocking
from ._commands import Key
from ._definitions import known_boards
from ._guard import Guard
from ._loops import Loops
from ._split.commands import SplitCommands
from ._split.layout import Layout
from ._split.shards import shard_of
from ._values import Id, to_bytes

Client = redis.Redis | redis.RedisCluster
AsyncClient = redis.asyncio.Redis | redis.asyncio.RedisCluster


class Board(Loops, Blocking):
    """The board at one key. It may be shared as far as its client may."""

    def __init__(self, client: Client, key: Key) -> None:
        self._client, self.key, self._guard = client, key, Guard(client)


class AsyncBoard(Loops, Awaiting):
    """`Board` for asyncio."""

    def __init__(self, client: AsyncClient, key: Key) -> None:
        self._client, self.key, self._guard = client, key, Guard(client)


class SplitBoard(SplitCommands, Blocking):
    """One board over the keys `name:0` to `name:N-1`. N is fixed for the life of the data."""

    def __init__(self, client: Client, name: str, shards: int) -> None:
        super().__init__(Layout(known_boards(client), name, shards))
        self._client, self._guard = client, Guard(client, self._layout)
        self.shards = [Board(client, shard.key) for shard in self._shards]
        for shard in self.shards:
            shard._guard = self._guard

    def shard(self, item: Id) -> Board:
        """The board that has this item."""
        return shard_of(to_bytes(item), self.shards)


class AsyncSplitBoard(SplitCommands, Awaiting):
    """`SplitBoard` for asyncio."""

    def __init__(self, client: AsyncClient, name: str, shards: int) -> None:
        super().__init__(Layout(known_boards(client), name, shards))
        self._client, self._guard = client, Guard(client, self._layout)
        self.shards = [AsyncBoard(client, shard.key) for shard in self._shards]
        for shard in self.shards:
            shard._guard = self._guard

    def shard(self, item: Id) -> AsyncBoard:
        """The board that has this item."""
        return shard_of(to_bytes(item), self.shards)
