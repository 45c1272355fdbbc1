"""Turns a visitor's clicks into writes."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, FiniteFloat

from reads import EVERYTHING, Choices
from redis_hot import HotError
from store import BOT, VISITOR, board, recording

FEWEST_FAKE_VIEWS = 1000
_READS = ("HOT.INFO", "HOT.ITEMS", "HOT.TOP")


class OnItem(BaseModel):
    action: Literal["view", "like", "unlike", "sell-out", "restock"]
    item: str


class OnWeight(BaseModel):
    action: Literal["weigh"]
    signal: Literal["view", "like"]
    weight: FiniteFloat


class OnBot(BaseModel):
    action: Literal["unleash", "retract"]


Click = OnItem | OnWeight | OnBot


@dataclass
class Answer:
    commands: list[str] = field(default_factory=list)
    changed: bool = False
    error: str | None = None
    outage: bool = False
    """The error was the whole shop's, and not this click's."""


# Some clicks read and then write, and another tab's must not come in between.
_turn = asyncio.Lock()


async def perform(click: Click, choices: Choices) -> Answer:
    # Always read first. A write sent to a hung server would run when it woke, long after the
    # visitor was told that it had failed, and one sent to an empty server would create a board.
    await board.info()
    async with _turn:
        with recording() as sent:
            try:
                changed = await _write(click, choices)
            except HotError as error:
                return Answer(sent[-1:], error=str(error))
    return Answer([command for command in sent if not command.startswith(_READS)], changed)


async def _write(click: Click, choices: Choices) -> bool:
    segments = {"country": choices.country} if choices.country else None
    match click:
        case OnItem(action="view"):
            return await board.view(click.item, VISITOR, segments=segments)
        case OnItem(action="like"):
            return await board.like(click.item, VISITOR, segments=segments)
        case OnItem(action="unlike"):
            # The board remembers the country of the like, and takes it back from there.
            return await board.unlike(click.item, VISITOR)
        case OnItem():
            return await board.set(click.item, available=click.action == "restock")
        case OnWeight():
            return await _weigh(click.signal, click.weight)
        case OnBot(action="unleash"):
            return await _unleash(choices, segments)
        case _:
            return await _retract()


async def _weigh(signal: str, weight: float) -> bool:
    definition = (await board.info()).definition
    definition["signals"][signal]["weight"] = weight
    await board.define(definition)
    return True


async def _unleash(choices: Choices, segments: Mapping[str, str] | None) -> bool:
    """The bot claims enough views to lift the last product of today's list to the top."""
    products = await board.top_with_details(EVERYTHING, **choices.options("today") | {"all": True})
    if not products or await board.items("view", BOT, 1):
        return False
    views = max(FEWEST_FAKE_VIEWS, *(3 * int(product.values["view"]) for product in products))
    return await board.add("view", products[-1].item, BOT, views, segments=segments)


async def _retract() -> bool:
    retracted = await board.retract(BOT)
    # Its marks outlive a retraction, and would make its next attack today a duplicate.
    await board.forget(BOT)
    return retracted.events > 0
