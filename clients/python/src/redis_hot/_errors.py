"""The module's errors, by code."""

from typing import Literal

from redis.exceptions import OutOfMemoryError, ResponseError

Code = Literal["ERR", "WRONGTYPE", "NOBOARD", "LATE", "OOM", "LIMITED", "STALE", "INTERNAL"]


class HotError(ResponseError):
    """The server refused a command. Unless this is an `InternalError`, nothing changed."""

    code: Code = "ERR"


class WrongTypeError(HotError):
    """The key holds something other than a board."""

    code = "WRONGTYPE"


class NoBoardError(HotError):
    """The board does not exist."""

    code = "NOBOARD"


class LateError(HotError):
    """The event is older than the board's `lateness`."""

    code = "LATE"


class OomError(HotError, OutOfMemoryError):
    """The server is at `maxmemory`."""

    code = "OOM"


class LimitedError(HotError):
    """A toggle or rating is over the actor's rate limit."""

    code = "LIMITED"


class StaleError(HotError):
    """The cursor is behind what the board has let go of."""

    code = "STALE"


class InternalError(HotError):
    """A fault in the module interrupted a write, which may have been applied."""

    code = "INTERNAL"


class UnsupportedError(ValueError):
    """A split board can't give this answer exactly."""


_BY_CODE: dict[str, type[HotError]] = {kind.code: kind for kind in HotError.__subclasses__()}
# redis-py takes ERR off a message, and leaves these on.
_SERVER_CODES = {"ASK", "BUSY", "MISCONF", "MOVED", "NOREPLICAS", "UNBLOCKED"}


def first_word(error: Exception | str) -> str:
    return str(error).partition(" ")[0]


def from_message(message: str) -> HotError:
    return _BY_CODE.get(first_word(message), HotError)(message)


def translate(error: Exception) -> Exception:
    """The HotError that redis-py's error stands for. Any other stays as it is."""
    if type(error) is OutOfMemoryError:
        return OomError(str(error))
    if type(error) is ResponseError and first_word(error) not in _SERVER_CODES:
        return from_message(str(error))
    return error
