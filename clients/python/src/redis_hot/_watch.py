"""The loop over HOT.BTOP."""

import math
import time
from collections.abc import Callable
from typing import Any, TypeVar

from ._commands import Key
from ._line import Line, LineLostError
from ._plans import Call, Give, Stream
from ._replies import optional
from ._results import Update

T = TypeVar("T")


def updates(
    key: Key,
    top: Callable[..., Call[list[T]]],
    count: int,
    *,
    etag: str = "0",
    timeout: float | None = None,
    poll: float = 10,
    **options: Any,
) -> Stream[Update[T]]:
    if poll <= 0:
        raise ValueError("poll must be above 0")
    page = top(count, **options)
    decode = optional(lambda reply: Update(reply[0].decode(), page.decode(reply[1])))
    line, quiet = Line(key, 2 * poll), math.inf if timeout is None else timeout
    deadline = time.monotonic() + quiet
    while True:
        # To the server, 0 is for ever.
        wait = max(1, round(1000 * min(poll, deadline - time.monotonic())))
        call = Call(["HOT.BTOP", key, etag, wait, *page.arguments[2:]], decode)
        try:
            update = yield from line.send(call)
        except LineLostError:
            update = None
        if update:
            etag = update.etag
            yield Give([update])
            deadline = time.monotonic() + quiet
        elif time.monotonic() >= deadline:
            return
