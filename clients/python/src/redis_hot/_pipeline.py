"""Queues calls on a redis-py pipeline, among the user's own commands."""

from collections.abc import Generator
from contextlib import suppress
from itertools import groupby
from typing import Any, Generic, Self, TypeVar, cast

import redis.asyncio.client
import redis.asyncio.cluster
import redis.client
import redis.cluster
from redis.exceptions import RedisClusterException, RedisError

from ._blocking import AS_BYTES
from ._commands import Commands, Key
from ._definitions import client_of, key_of
from ._guard import Guard
from ._plans import Call, Plan
from ._replicas import to_replica
from ._values import to_bytes

T = TypeVar("T")
# Each `yield` asks for the pipeline to be executed, and is answered with its replies or its error.
_Executions = Generator[None, Any, T]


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
        self._pipeline, self._guard = pipeline, Guard(pipeline)
        self._calls: dict[int, Call[Any]] = {}
        self._replies: list[Any] = []
        self._leading_reads = 0

    def board(self, key: Key) -> "QueuedBoard":
        """A board whose commands go into this pipeline."""
        return QueuedBoard(self, key)

    def _add(self, call: Call[T]) -> Pending[T]:
        if _sends_at_once(self._pipeline):
            raise RuntimeError(
                "after watch(), call multi() before you queue a command, or read through a Board"
            )
        index = len(self._pipeline)
        self._forget_calls_from(index)
        if call.arguments:
            target = self._target(call, index)
            self._pipeline.execute_command(*self._guard.arguments(call), **AS_BYTES, **target)
            self._calls[index] = call
        return Pending(call, self._replies, index)

    def _target(self, call: Call[Any], index: int) -> dict[str, Any]:
        """A read that follows any other command stays on the primary, and so sees its effect."""
        self._leading_reads = min(self._leading_reads, index)
        if index > self._leading_reads or _is_cluster_transaction(self._pipeline):
            return {}
        target = to_replica(client_of(self._pipeline), call.arguments)
        self._leading_reads += bool(target)
        return target

    def _forget_calls_from(self, index: int) -> None:
        """The user may have reset the pipeline, which drops what was queued."""
        while self._calls and next(reversed(self._calls)) >= index:
            self._calls.popitem()

    def _executions(self, replies: list[Any]) -> _Executions[None]:
        """Fills in the replies. Only calls that a lost board refused are sent a second time."""
        self._forget_calls_from(len(self._pipeline))
        calls, self._calls, self._leading_reads = self._calls, {}, 0
        first = yield
        if isinstance(first, Exception):
            raise first
        replies += first
        follow_up = self._guard.follow_up([*calls.values()], [replies[at] for at in calls])
        for at, reply in zip(calls, (yield from self._carry_out(follow_up)), strict=True):
            replies[at] = reply

    def _carry_out(self, plan: Plan[T]) -> _Executions[T]:
        answer: Any = None
        while True:
            try:
                step, answer = plan.send(answer), []
            except StopIteration as end:
                return cast(T, end.value)
            # On a cluster, a transaction may have the keys of only one slot.
            for calls in (list(same) for _, same in groupby(step.calls, key_of)):
                for call in calls:
                    self._pipeline.execute_command(*call.arguments, **AS_BYTES)
                replies = yield
                is_failure = isinstance(replies, Exception)
                answer += [replies] * len(calls) if is_failure else _as_bytes(replies)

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
        executions = self._executions(replies)
        next(executions)
        with suppress(StopIteration):
            while True:
                try:
                    answer = self._pipeline.execute(raise_on_error=False)
                except (RedisError, RedisClusterException) as error:
                    answer = error
                executions.send(answer)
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
        executions = self._executions(replies)
        next(executions)
        with suppress(StopIteration):
            while True:
                try:
                    answer = await self._pipeline.execute(raise_on_error=False)
                except (RedisError, RedisClusterException) as error:
                    answer = error
                executions.send(answer)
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


def _sends_at_once(pipeline: Any) -> bool:
    """Between WATCH and MULTI, redis-py sends each command instead of queuing it."""
    if (strategy := getattr(pipeline, "_execution_strategy", None)) is not None:
        return getattr(strategy, "_watching", False) and not strategy._explicit_transaction
    return getattr(pipeline, "watching", False) and not pipeline.explicit_transaction


def _is_cluster_transaction(pipeline: Any) -> bool:
    return hasattr(getattr(pipeline, "_execution_strategy", None), "_explicit_transaction")


def _as_bytes(reply: Any) -> Any:
    """With decode_responses, redis-py decodes a transaction's replies whatever it was told."""
    if isinstance(reply, list):
        return [_as_bytes(element) for element in reply]
    if isinstance(reply, dict):
        return {_as_bytes(name): _as_bytes(value) for name, value in reply.items()}
    return to_bytes(reply) if isinstance(reply, str) else reply
