"""The commands, each on its runner."""

import redis
import redis.asyncio

from ._asyncio import Awaiting
from ._blocking import Blocking
from ._commands import Key
from ._loops import Loops
from ._split.commands import SplitCommands
from ._split.shards import shard_of
from ._values import Id, to_bytes

Client = redis.Redis | redis.RedisCluster
AsyncClient = redis.asyncio.Redis | redis.asyncio.RedisCluster


class Board(Loops, Blocking):
    """The board at one key. It holds no state, and may be shared as far as its client may."""

    def __init__(self, client: Client, key: Key) -> None:
        self._client, self.key = client, key


class AsyncBoard(Loops, Awaiting):
    """`Board` for asyncio."""

    def __init__(self, client: AsyncClient, key: Key) -> None:
        self._client, self.key = client, key


class SplitBoard(SplitCommands, Blocking):
    """One board over the keys `name:0` to `name:N-1`. N is fixed for the life of the data."""

    def __init__(self, client: Client, name: str, shards: int) -> None:
        super().__init__(name, shards)
        self._client = client
        self.shards = [Board(client, shard.key) for shard in self._shards]

    def shard(self, item: Id) -> Board:
        """The board that has this item."""
        return shard_of(to_bytes(item), self.shards)


class AsyncSplitBoard(SplitCommands, Awaiting):
    """`SplitBoard` for asyncio."""

    def __init__(self, client: AsyncClient, name: str, shards: int) -> None:
        super().__init__(name, shards)
        self._client = client
        self.shards = [AsyncBoard(client, shard.key) for shard in self._shards]

    def shard(self, item: Id) -> AsyncBoard:
        """The board that has this item."""
        return shard_of(to_bytes(item), self.shards)
