"""Work that does no I/O, so that it is written once for blocking, asyncio and pipelined use.

One command is a `Call`. Anything longer is a generator of steps, which a runner carries out.
"""

from collections.abc import (
    AsyncGenerator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Sequence,
)
from dataclasses import dataclass
from functools import wraps
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    cast,
    overload,
)

from ._errors import translate
from ._values import Argument

if TYPE_CHECKING:
    from ._asyncio import Awaiting
    from ._blocking import Blocking
    from ._pipeline import Pending, Queuing

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(slots=True)
class Call(Generic[T]):
    arguments: Sequence[Argument]
    """Empty if there is nothing to send."""
    decode: Callable[[Any], T]

    def result(self, reply: Any) -> T:
        if isinstance(reply, Exception):
            raise translate(reply) from None
        return self.decode(reply)


@dataclass
class Send:
    """Calls to send together. The step's answer is their replies."""

    calls: Sequence[Call[Any]]
    is_guarded: bool = True
    """False for the calls that check and restore boards, whose replies may be any error."""


@dataclass
class SendAlone:
    """A call for the plan's own connection to the key's primary.

    The answer is its reply, or any error, after which the next call gets a new connection.
    """

    key: str | bytes
    call: Call[Any]
    patience: float


@dataclass
class Ask:
    """A function of the user's. The answer is its result, which asyncio awaits if it must."""

    function: Callable[[], object]


@dataclass
class Pause:
    seconds: float


@dataclass
class Give(Generic[T]):
    values: Iterable[T]


Plan = Generator[Send, Any, T]
Stream = Generator[Send | SendAlone | Ask | Pause | Give[T], Any, None]


def together(calls: Iterable[Call[T]]) -> Plan[list[T]]:
    sent = list(calls)
    replies = yield Send(sent)
    return [call.result(reply) for call, reply in zip(sent, replies, strict=True)]


def one(call: Call[T]) -> Plan[T]:
    [result] = yield from together([call])
    return result


def as_stream(plan: Plan[T]) -> Stream[T]:
    yield Give([(yield from plan)])


class Unsent:
    """The runner that runs nothing: its commands give their `Call`s, for plans to send."""

    def _call(self, call: Call[T]) -> Call[T]:
        return call


class Command(Protocol[P, T]):
    """A method whose type of result depends on its object's runner."""

    @overload
    def __get__(self, board: "Blocking", owner: Any, /) -> Callable[P, T]: ...
    @overload
    def __get__(self, board: "Awaiting", owner: Any, /) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, board: "Queuing", owner: Any, /) -> Callable[P, "Pending[T]"]: ...
    @overload
    def __get__(self, board: Unsent, owner: Any, /) -> Callable[P, Call[T]]: ...


class Streamed(Protocol[P, T_co]):
    @overload
    def __get__(
        self, board: "Blocking", owner: Any, /
    ) -> Callable[P, Generator[T_co, None, None]]: ...
    @overload
    def __get__(
        self, board: "Awaiting", owner: Any, /
    ) -> Callable[P, AsyncGenerator[T_co, None]]: ...


def _handed_to(runner: str, build: Callable[..., object]) -> object:
    @wraps(build)
    def method(self: object, /, *arguments: Any, **options: Any) -> Any:
        return getattr(self, runner)(build(self, *arguments, **options))

    return method


def command(build: Callable[Concatenate[Any, P], Call[T]]) -> Command[P, T]:
    return cast(Command[P, T], _handed_to("_call", build))


def planned(build: Callable[Concatenate[Any, P], Plan[T]]) -> Command[P, T]:
    return cast(Command[P, T], _handed_to("_finish", build))


def streamed(build: Callable[Concatenate[Any, P], Stream[T]]) -> Streamed[P, T]:
    return cast(Streamed[P, T], _handed_to("_iterate", build))
