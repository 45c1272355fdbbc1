"""Keeps each open tab up to date, over its WebSocket."""

import asyncio
import json
from collections import deque
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from typing import Any

from fastapi import WebSocket
from pydantic import BaseModel
from redis import RedisError, ResponseError

from clicks import Answer, Click, perform
from reads import EVERYTHING, Choices, read_shop
from redis_hot import NoBoardError
from store import board

# With no news a tab is still refreshed this often: scores fade, and Redis may have hung.
HEARTBEAT_SECONDS = 2
# A busy board changes with every event. The etag catches up on whatever this pause skips.
PAUSE_SECONDS = 0.5

_open: set["Tab"] = set()


class Request(BaseModel):
    choices: Choices
    click: Click | None = None


class Tab:
    """Does one thing at a time, so clicks apply in order, and each answer comes with its effect."""

    def __init__(self, socket: WebSocket) -> None:
        self.stale = asyncio.Event()
        self._socket = socket
        self._choices = Choices()
        # Each keeps the choices under which it was made, such as the country that it counts in.
        self._clicks: deque[tuple[Click, Choices]] = deque()

    async def serve(self) -> None:
        """Runs until the socket closes, which it raises."""
        await self._receive()
        _open.add(self)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_sending())
                while True:
                    await self._receive()
        finally:
            _open.remove(self)

    async def _receive(self) -> None:
        request = Request.model_validate_json(await self._socket.receive_text())
        self._choices = request.choices
        if request.click:
            self._clicks.append((request.click, request.choices))
        self.stale.set()

    async def _keep_sending(self) -> None:
        while True:
            self.stale.clear()
            await self._socket.send_text(json.dumps(await self._catch_up(), default=_as_json))
            with suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT_SECONDS):
                    await self.stale.wait()

    async def _catch_up(self) -> dict[str, Any]:
        answers = []
        try:
            while self._clicks:
                answers.append(await perform(*self._clicks[0]))
                self._clicks.popleft()
                _wake_all()
            return {"answers": answers, "shop": await read_shop(self._choices)}
        except RedisError as error:
            trouble = _in_plain_words(error)
            answers += [Answer(error=trouble, outage=True)] * len(self._clicks)
            self._clicks.clear()
            return {"answers": answers, "trouble": trouble}


async def watch_board() -> None:
    """Wakes every tab when a score changes. One HOT.BTOP waits for them all."""
    while True:
        # The client outlives a lost connection by itself. The tabs report any other error.
        with suppress(RedisError):
            async for _ in board.watch_with_scores(EVERYTHING):
                _wake_all()
                await asyncio.sleep(PAUSE_SECONDS)
        await asyncio.sleep(HEARTBEAT_SECONDS)


def _wake_all() -> None:
    for tab in _open:
        tab.stale.set()


def _in_plain_words(error: RedisError) -> str:
    if isinstance(error, NoBoardError):
        return "The shop is empty until traffic.py sets it up"
    if isinstance(error, ResponseError):
        return f"Redis says: {error}"
    return "Redis is not answering"


def _as_json(value: Any) -> Any:
    return asdict(value) if is_dataclass(type(value)) else str(value)
