"""Runs calls and plans on a blocking redis-py client."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from redis import Redis, RedisCluster
from redis.client import NEVER_DECODE
from redis.connection import ConnectionInterface
from redis.exceptions import RedisClusterException, RedisError, ResponseError

from ._guard import Guard
from ._plans import Ask, Call, Give, Pause, Plan, Send, SendAlone, Stream, as_stream
from ._replicas import REPLICA_FAILURES, to_replica
from ._values import Argument

T = TypeVar("T")

# Ids are bytes, even on a client with decode_responses.
AS_BYTES: dict[str, Any] = {NEVER_DECODE: True}


def own_settings(shared: dict[str, Any], patience: float) -> dict[str, Any]:
    """For a connection that a stream has to itself, and that reports every failure."""
    timeouts = {"socket_timeout": patience, "socket_connect_timeout": patience}
    return shared | timeouts | {"retry": None, "retry_on_error": [], "health_check_interval": 0}


class Blocking:
    _client: Redis | RedisCluster
    _guard: Guard

    def _call(self, call: Call[T]) -> T:
        if not call.arguments:
            return call.decode(None)
        guard = self._guard
        if not guard.is_prepared():
            self._finish(guard.prepare([call]))
        try:
            reply = self._execute(guard.arguments(call))
        except ResponseError as error:
            reply = error
        if guard.needs_follow_up(call, reply):
            [reply] = self._finish(guard.follow_up([call], [reply]))
        return call.result(reply)

    def _execute(self, arguments: Sequence[Argument]) -> Any:
        execute: Callable[..., Any] = self._client.execute_command
        if target := to_replica(self._client, arguments):
            with suppress(*REPLICA_FAILURES):
                return execute(*arguments, **AS_BYTES, **target)
        return execute(*arguments, **AS_BYTES)

    def _execute_all(self, calls: Sequence[Call[Any]]) -> list[Any]:
        def execute(targets: Sequence[dict[str, Any]]) -> list[Any]:
            pipeline = self._client.pipeline(transaction=False)
            for call, target in zip(calls, targets, strict=True):
                pipeline.execute_command(*call.arguments, **AS_BYTES, **target)
            return pipeline.execute(raise_on_error=False)

        if all(targets := [to_replica(self._client, call.arguments) for call in calls]):
            with suppress(*REPLICA_FAILURES):
                replies = execute(targets)
                if not any(isinstance(reply, REPLICA_FAILURES) for reply in replies):
                    return replies
        return execute([{}] * len(calls))

    def _finish(self, plan: Plan[T]) -> T:
        [result] = self._iterate(as_stream(plan))
        return result

    def _iterate(self, stream: Stream[T]) -> Generator[T, None, None]:
        stream = self._guard.around(stream)
        own: ConnectionInterface | None = None
        answer: Any = None
        try:
            while True:
                try:
                    step, answer = stream.send(answer), None
                except StopIteration:
                    return
                match step:
                    case Give(values):
                        yield from values
                    case Ask(function):
                        answer = function()
                    case Pause(seconds):
                        time.sleep(seconds)
                    case Send(calls, is_guarded):
                        try:
                            answer = self._execute_all(calls)
                        except (RedisError, RedisClusterException) as error:
                            if is_guarded:
                                raise
                            answer = [error] * len(calls)
                    case SendAlone(key, call, patience):
                        try:
                            own = own or self._connect(key, patience)
                            own.send_command(*call.arguments)
                            answer = own.read_response(disable_decoding=True)
                        except (RedisError, RedisClusterException) as error:
                            if own:
                                own.disconnect()
                            own, answer = None, error
        finally:
            if own:
                own.disconnect()

    def _connect(self, key: str | bytes, patience: float) -> ConnectionInterface:
        client = self._client
        if isinstance(client, RedisCluster):
            client.nodes_manager.initialize()
            client = client.get_redis_connection(client.get_node_from_key(key))
        pool = client.connection_pool
        kind: type[ConnectionInterface] = pool.connection_class
        connection = kind(**own_settings(pool.connection_kwargs, patience))
        # Only `connect` asks Sentinel for the address. A first command would go to the default one.
        connection.connect()
        return connection
