"""Queues calls on a redis-py pipeline, among the user's own commands."""

from typing import Any, Generic, Self, TypeVar

import redis.asyncio.client
import redis.asyncio.cluster
import redis.client
import redis.cluster

from ._blocking import AS_BYTES
from ._commands import Commands, Key
from ._plans import Call
from ._values import to_bytes

T = TypeVar("T")


class Pending(Generic[T]):
    """The result of a queued command."""

    def __init__(self, call: Call[T], replies: list[Any], index: int) -> None:
        self._call, self._replies, self._index = call, replies, index

    def result(self) -> T:
        """The command's result, or its error raised."""
        if not self._call.arguments:
            return self._call.decode(None)
        if not self._replies:
            raise RuntimeError("the pipeline has not been executed")
        return self._call.result(_as_bytes(self._replies[self._index]))


class _Queue:
    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        self._replies: list[Any] = []

    def board(self, key: Key) -> "QueuedBoard":
        """A board whose commands go into this pipeline."""
        return QueuedBoard(self, key)

    def _add(self, call: Call[T]) -> Pending[T]:
        pending = Pending(call, self._replies, len(self._pipeline))
        if call.arguments:
            self._pipeline.execute_command(*call.arguments, **AS_BYTES)
        return pending

    def _next_round(self) -> list[Any]:
        replies, self._replies = self._replies, []
        return replies


class Queuing:
    _queue: _Queue

    def _call(self, call: Call[T]) -> Pending[T]:
        return self._queue._add(call)


class QueuedBoard(Commands, Queuing):
    def __init__(self, queue: _Queue, key: Key) -> None:
        self._queue, self.key = queue, key


class Pipeline(_Queue):
    """Wraps `client.pipeline()`. As a context manager, it executes on the way out."""

    def __init__(self, pipeline: redis.client.Pipeline | redis.cluster.ClusterPipeline) -> None:
        super().__init__(pipeline)

    def execute(self) -> list[Any]:
        """Send what is queued, and give all the raw replies, errors included."""
        replies = self._next_round()
        replies += self._pipeline.execute(raise_on_error=False)
        return list(replies)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self._pipeline:
            if error_type is None:
                self.execute()


class AsyncPipeline(_Queue):
    """`Pipeline` for asyncio."""

    def __init__(
        self, pipeline: redis.asyncio.client.Pipeline | redis.asyncio.cluster.ClusterPipeline
    ) -> None:
        super().__init__(pipeline)

    async def execute(self) -> list[Any]:
        """Send what is queued, and give all the raw replies, errors included."""
        replies = self._next_round()
        replies += await self._pipeline.execute(raise_on_error=False)
        return list(replies)

    async def __aenter__(self) -> Self:
        await self._pipeline.__aenter__()
        return self

    async def __aexit__(self, error_type: object, *details: object) -> None:
        try:
            if error_type is None:
                await self.execute()
        finally:
            await self._pipeline.__aexit__(error_type, *details)


def _as_bytes(reply: Any) -> Any:
    """With decode_responses, redis-py decodes a transaction's replies whatever it was told."""
    if isinstance(reply, list):
        return [_as_bytes(element) for element in reply]
    if isinstance(reply, dict):
        return {_as_bytes(name): _as_bytes(value) for name, value in reply.items()}
    return to_bytes(reply) if isinstance(reply, str) else reply
