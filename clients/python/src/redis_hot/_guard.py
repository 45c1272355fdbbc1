"""Keeps a write from creating a default board in place of one that was lost.

A runner calls `prepare`, sends each call's `arguments`, and hands the replies to `follow_up`.
That restores the boards which the replies show to be lost, and sends the refused calls again.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

from redis.exceptions import RedisClusterException, RedisError

from ._definitions import DefinedBoard, Restorable, key_of, known_boards
from ._errors import HotError, translate
from ._plans import Call, Plan, Send, SendAlone, Stream
from ._split.layout import Layout
from ._values import Argument, to_bytes

T = TypeVar("T")

_TAKE_NOMKBOARD = {
    *("HOT.VIEW", "HOT.LIKE", "HOT.UNLIKE", "HOT.RATE", "HOT.ADD", "HOT.UNDO"),
    *("HOT.MADD", "HOT.SET"),
}
# These create a default board whatever they are told, so the board is checked after them.
_ALWAYS_CREATE = {"HOT.HIDE", "HOT.BLOCK"}
_CREATE = _TAKE_NOMKBOARD | _ALWAYS_CREATE
# A default board has no drain, so it answers these with ERR.
_NEED_DRAIN = {"HOT.DRAIN", "HOT.ACK"}


class Guard:
    def __init__(self, client: object, layout: Layout | None = None) -> None:
        """`layout` is that of the split board to which the calls belong, if they do."""
        self._known, self._layout = known_boards(client), layout

    def is_prepared(self) -> bool:
        return self._layout is None or self._layout.is_checked()

    def prepare(self, calls: Sequence[Call[Any]]) -> Plan[None]:
        """Check a split board's shards before their first use. HOT.INFO shows them as they are."""
        if self._layout and not self._layout.is_checked():
            names = {call.arguments[0] for call in calls} - {"HOT.INFO"}
            if names:
                yield from self._layout.open(may_create=not names.isdisjoint(_CREATE))

    def arguments(self, call: Call[Any]) -> Sequence[Argument]:
        if call.arguments[0] in _TAKE_NOMKBOARD and key_of(call) in self._known:
            return [*call.arguments, b"NOMKBOARD"]
        return call.arguments

    def needs_follow_up(self, call: Call[Any], reply: object) -> bool:
        name = call.arguments[0]
        if isinstance(reply, Exception):
            error = translate(reply)
            code = error.code if isinstance(error, HotError) else None
            is_lost = code == "NOBOARD" or (code == "ERR" and name in _NEED_DRAIN)
            return is_lost and name != "HOT.INFO" and key_of(call) in self._known
        if name == "HOT.DEFINE":
            return call.arguments[-1] != "DRYRUN"
        return name in _ALWAYS_CREATE and key_of(call) in self._known

    def follow_up(self, calls: Sequence[Call[Any]], replies: Sequence[Any]) -> Plan[list[Any]]:
        """The replies, with those of the calls that were sent again in their places."""
        final = list(replies)
        by_board: dict[Restorable, list[int]] = {}
        noted = [at for at, call in enumerate(calls) if self.needs_follow_up(call, final[at])]
        for call in (calls[at] for at in noted if calls[at].arguments[0] == "HOT.DEFINE"):
            key, definition = key_of(call), call.arguments[2]
            assert isinstance(definition, str | bytes)
            self._known[key] = DefinedBoard(key, to_bytes(definition))
        for at in noted:
            by_board.setdefault(self._known[key_of(calls[at])], []).append(at)

        for board, indexes in by_board.items():
            refused = [at for at in indexes if isinstance(final[at], Exception)]
            failure = yield from _failure_to_restore(board)
            answers = [failure] * len(refused)
            if refused and not failure:
                answers = yield self._as_step([calls[at] for at in refused])
            for at, answer in zip(refused, answers, strict=True):
                final[at] = answer
        return final

    def around(self, stream: Stream[T]) -> Stream[T]:
        """The same stream, with each of its calls guarded."""
        answer: Any = None
        while True:
            try:
                step = stream.send(answer)
            except StopIteration:
                return
            match step:
                case Send(calls, is_guarded=True):
                    yield from self.prepare(calls)
                    answer = yield from self.follow_up(calls, (yield self._as_step(calls, True)))
                case SendAlone(call=call):
                    answer = yield step
                    if self.needs_follow_up(call, answer):
                        failure = yield from _failure_to_restore(self._known[key_of(call)])
                        answer = failure or (yield step)
                case _:
                    answer = yield step

    def _as_step(self, calls: Sequence[Call[Any]], is_guarded: bool = False) -> Send:
        return Send([Call(self.arguments(call), call.decode) for call in calls], is_guarded)


def _failure_to_restore(board: Restorable) -> Plan[Exception | None]:
    """A failure belongs to the refused calls only, since the other calls have been applied."""
    try:
        yield from board.restore()
    except (RedisError, RedisClusterException) as failure:
        return failure
    return None
