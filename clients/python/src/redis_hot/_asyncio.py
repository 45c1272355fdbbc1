"""Runs calls and plans on an asyncio redis-py client."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import RedisClusterException, RedisError, ResponseError

from ._blocking import AS_BYTES, own_settings
from ._guard import Guard
from ._plans import Ask, Call, Give, Pause, Plan, Send, SendAlone, Stream, as_stream
from ._replicas import REPLICA_FAILURES, to_replica
from ._values import Argument

T = TypeVar("T")


class Awaiting:
    _client: Redis | RedisCluster
    _guard: Guard

    async def _call(self, call: Call[T]) -> T:
        if not call.arguments:
            return call.decode(None)
        guard = self._guard
        if not guard.is_prepared():
            await self._finish(guard.prepare([call]))
        try:
            reply = await self._execute(guard.arguments(call))
        except ResponseError as error:
            reply = error
        if guard.needs_follow_up(call, reply):
            [reply] = await self._finish(guard.follow_up([call], [reply]))
        return call.result(reply)

    async def _execute(self, arguments: Sequence[Argument]) -> Any:
        if target := to_replica(self._client, arguments):
            with suppress(*REPLICA_FAILURES):
                return await self._client.execute_command(*arguments, **AS_BYTES, **target)
        return await self._client.execute_command(*arguments, **AS_BYTES)

    async def _execute_all(self, calls: Sequence[Call[Any]]) -> list[Any]:
        async def execute(targets: Sequence[dict[str, Any]]) -> list[Any]:
            pipeline = self._client.pipeline(transaction=False)
            for call, target in zip(calls, targets, strict=True):
                pipeline.execute_command(*call.arguments, **AS_BYTES, **target)
            return await pipeline.execute(raise_on_error=False)

        if all(targets := [to_replica(self._client, call.arguments) for call in calls]):
            with suppress(*REPLICA_FAILURES):
                replies = await execute(targets)
                if not any(isinstance(reply, REPLICA_FAILURES) for reply in replies):
                    return replies
        return await execute([{}] * len(calls))

    async def _finish(self, plan: Plan[T]) -> T:
        [result] = [result async for result in self._iterate(as_stream(plan))]
        return result

    async def _iterate(self, stream: Stream[T]) -> AsyncGenerator[T, None]:
        stream = self._guard.around(stream)
        own: AbstractConnection | None = None
        answer: Any = None
        try:
            while True:
                try:
                    step, answer = stream.send(answer), None
                except StopIteration:
                    return
                match step:
                    case Give(values):
                        for value in values:
                            yield value
                    case Ask(function):
                        answer = function()
                        if inspect.isawaitable(answer):
                            answer = await answer
                    case Pause(seconds):
                        await asyncio.sleep(seconds)
                    case Send(calls, is_guarded):
                        try:
                            answer = await self._execute_all(calls)
                        except (RedisError, RedisClusterException) as error:
                            if is_guarded:
                                raise
                            answer = [error] * len(calls)
                    case SendAlone(key, call, patience):
                        try:
                            own = own or await self._connect(key, patience)
                            await own.send_command(*call.arguments)
                            answer = await own.read_response(disable_decoding=True)
                        except (RedisError, RedisClusterException) as error:
                            if own:
                                await own.disconnect(nowait=True)
                            own, answer = None, error
        finally:
            if own:
                await own.disconnect(nowait=True)

    async def _connect(self, key: str | bytes, patience: float) -> AbstractConnection:
        source: Any
        if isinstance(self._client, RedisCluster):
            await self._client.nodes_manager.initialize()
            source = self._client.nodes_manager.get_node_from_slot(self._client.keyslot(key))
        else:
            source = self._client.connection_pool
        kind: type[AbstractConnection] = source.connection_class
        connection = kind(**own_settings(source.connection_kwargs, patience))
        # Only `connect` asks Sentinel for the address. A first command would go to the default one.
        await connection.connect()
        return connection
